#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/result.hpp"
#include "common/schedule/bits.hpp"
#include "common/schedule/calendar.hpp"
#include "common/schedule/dialect.hpp"

namespace schedulerd {

enum class CronField : std::uint8_t { second, minute, hour, day, month, weekday, year };

/// "minute", "day of month".
[[nodiscard]] std::string_view field_name(CronField field);

/// The day-of-month field. Days count from 1; the last day is 0 from the end.
struct MonthDays {
  static constexpr bits::Set all = bits::range(1, 31);

  std::uint32_t numbered = 0;
  std::uint32_t from_end = 0;          ///< `L`, `L-3`.
  std::uint32_t nearest = 0;           ///< `15W`.
  std::uint32_t nearest_from_end = 0;  ///< `LW`, `L-3W`.

  bool restricted() const { return numbered != all; }
};

/// The day-of-week field. Sunday is 0, whatever the dialect calls it.
struct WeekDays {
  static constexpr bits::Set all = bits::below(7);

  bits::Set nth = 0;  ///< `FRI#3`: seven bits for each week of the month.
  std::uint8_t every = 0;
  std::uint8_t last = 0;  ///< `FRIL`.

  bool restricted() const { return every != all; }
  bool operator==(const WeekDays&) const = default;
};

/// A step that does not divide its field, as in `*/59`.
struct UnevenStep {
  CronField field;
  std::uint32_t step;
};

/// The dates and times of day that a cron expression matches, on a calendar that knows no zone.
struct CronPattern {
  static constexpr bits::Set all_sixty = bits::below(60);
  static constexpr bits::Set all_hours = bits::below(24);
  static constexpr bits::Set all_months = bits::range(1, 12);
  static constexpr int first_year = 1970;
  static constexpr int last_year = 2199;
  using Years = std::bitset<last_year - first_year + 1>;

  bits::Set seconds = 0;
  bits::Set minutes = 0;
  bits::Set hours = 0;
  bits::Set months = 0;
  MonthDays days;
  WeekDays weekdays;
  std::optional<Years> years;  ///< From `first_year`; nothing for every year.
  std::optional<UnevenStep> uneven_step;
  Dialect dialect = Dialect::unix_cron;
  bool either_day = false;  ///< A match of one of the two day fields is enough.
  bool sweeps = false;
  bool wraps = false;  ///< Some range runs backwards, as in `22-2`.

  /// Without a dialect, the number of fields decides.
  [[nodiscard]] static Result<CronPattern> parse(std::string_view text, std::optional<Dialect> dialect);

  /// The days of that month that match.
  [[nodiscard]] bits::Set days_in(int year, unsigned month) const;

  /// The nearest match at or after `time`, and at or before it.
  [[nodiscard]] std::optional<LocalSeconds> first_from(LocalSeconds time) const;
  [[nodiscard]] std::optional<LocalSeconds> last_until(LocalSeconds time) const;

  /// The number of matches in [`begin`, `end`).
  [[nodiscard]] std::int64_t count(LocalSeconds begin, LocalSeconds end) const;

  [[nodiscard]] bool ever_matches() const;
};

}  // namespace schedulerd
