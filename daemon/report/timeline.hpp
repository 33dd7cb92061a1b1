#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "common/base/json.hpp"
#include "common/engine/views.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// The result of the method `timeline`, some rows at a time: the past from the record, the rest from forecasts.
class Timeline {
 public:
  /// `from` and `length` are as the user wrote them, or empty: a day, with `now` in its middle.
  static Result<Timeline> over(std::string_view from, std::string_view length, std::int64_t columns, Instant now);

  struct Subject {
    JobView view;
    Forecast due_times;
  };
  /// A row for each of `jobs`.
  Result<Json::Array> draw(std::span<const Subject> jobs, Reader& reader);

  /// The other members of the result, for the rows drawn so far.
  Json frame() const;

 private:
  using Load = std::vector<std::int64_t>;  ///< Starts in each column.
  struct KnownCron {
    Job job;  ///< Owns what the key points to.
    Load starts;
  };

  Timeline(Instant from, Duration length, std::size_t columns, Instant now);
  std::size_t column_of(Instant time) const;
  Instant start_of(std::size_t column) const;
  Load coming(const JobView& view, const Forecast& due_times);
  Load coming_evenly(Instant first, Duration interval) const;
  Load coming_one_by_one(const Forecast& due_times) const;
  void draw_coming(const Subject& job, std::string& cells);
  void draw_past(const Mark& mark, std::string& cells);

  Instant from_;
  Instant to_;
  Instant now_;
  Load load_;
  std::map<std::tuple<const SharedProfile*, std::string_view, Instant>, KnownCron> known_crons_;
};

}  // namespace schedulerd
