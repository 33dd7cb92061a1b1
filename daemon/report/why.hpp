#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "common/engine/views.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// What the engine knows of the job that `why` asks about.
struct WhySubject {
  std::string job;
  std::optional<JobView> view;  ///< Nothing if no source defines the job any longer.
  std::optional<Instant> scheduled_since;
};

/// A question with all that the schedule has to say to it.
struct WhyQuestion {
  WhySubject subject;
  Instant now;
  Zone zone;
  std::optional<Span> asked;          ///< Nothing asks about the latest due time.
  bool matches_cron = false;          ///< A cron expression names a time in `asked`, be it paused or excluded.
  std::optional<Instant> due_before;  ///< By the present schedule: the last before `asked`,
  std::optional<Instant> due_within;  ///< the first in it,
  std::optional<Instant> due_after;   ///< and the first after it.
};

/// `time` is as the user wrote it, or empty; it covers the day, minute or second that it names.
Result<WhyQuestion> ask_why(WhySubject subject, std::string_view time, Instant now, const Forecast& due_times);

/// The result of the method `why`, or null for a job that has neither a definition nor a record.
Result<Json> answer_why(Reader& reader, const WhyQuestion& question);

}  // namespace schedulerd
