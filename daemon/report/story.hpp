#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/engine/views.hpp"

namespace schedulerd {

/// Plain sentences about one job, with its times in its zone.
class Story {
 public:
  Story(std::string_view job, Zone zone, Instant now);

  const std::string& job() const { return job_; }
  const std::string& text() const { return text_; }
  std::string time(Instant time) const { return zone_.format(time); }

  /// Adds the full stop.
  void say(std::string_view sentence);
  /// A sentence for each of the last few.
  void tell(std::span<const Record> records);
  void tell_nearest(std::optional<Instant> before, std::optional<Instant> after);
  /// The job's state and its next due time.
  void tell_outlook(const std::optional<JobView>& view);

 private:
  std::string sentence_for(const Record& record) const;
  std::string occasion_of(const Record& record) const;

  std::string job_;
  Zone zone_;
  Instant now_;
  std::string text_;
};

}  // namespace schedulerd
