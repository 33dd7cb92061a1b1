#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "common/base/json.hpp"
#include "common/engine/views.hpp"
#include "daemon/report/due_times.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// The result of the method `timeline`, made in two steps: what is to come from the engine, the past from the record.
class Timeline {
 public:
  /// `from` and `length` are as the user wrote them, or empty: a day, with `now` in its middle.
  static Result<Timeline> over(std::string_view from, std::string_view length, std::int64_t columns, Instant now);

  /// On the engine's thread, in slices if there are many. The rows come out by name.
  void add(const JobView& view, const DueTimes& due_times);

  /// On any thread.
  Result<Json> finish(Reader& reader) &&;

 private:
  using Load = std::vector<std::int64_t>;  ///< Starts in each column.
  struct Row {
    Job job;
    std::string cells;
  };

  Timeline(Instant from, Duration length, std::size_t columns, Instant now);
  std::size_t column_of(Instant time) const;
  Instant start_of(std::size_t column) const;
  Load coming(const JobView& view, const DueTimes& due_times);
  Load coming_evenly(Instant first, Duration interval) const;
  Load coming_one_by_one(const DueTimes& due_times) const;
  void draw(const Mark& mark, std::string& cells);

  Instant from_;
  Instant to_;
  Instant now_;
  Load load_;
  std::vector<Row> rows_;
  std::map<std::tuple<const Profile*, std::string_view, Instant>, Load> known_crons_;
};

}  // namespace schedulerd
