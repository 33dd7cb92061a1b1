#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "common/base/time.hpp"

namespace schedulerd {

/// Seconds since 1970 began in UTC.
using UtcSeconds = std::int64_t;

/// Seconds since 1970 began on a wall clock that is never changed: a date and a time of day, in no zone.
using LocalSeconds = std::int64_t;

constexpr std::int64_t seconds_per_day = 86400;

constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                       "May",       "June",     "July",     "August",
                                                       "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekday_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                        "Thursday", "Friday", "Saturday"};

/// The midnight at which a date begins.
constexpr LocalSeconds midnight_of(int year, unsigned month, unsigned day) {
  const std::chrono::sys_days date{std::chrono::year{year} / std::chrono::month{month} / std::chrono::day{day}};
  return date.time_since_epoch().count() * seconds_per_day;
}

/// The bounds of the years that RFC 3339 can write.
constexpr std::int64_t calendar_begin = midnight_of(1, 1, 1);
constexpr std::int64_t calendar_end = midnight_of(10000, 1, 1);

/// The second that `time` falls in. One outside the calendar is moved to its edge.
constexpr UtcSeconds second_of(Instant time) {
  return std::clamp(std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count(), calendar_begin - 1,
                    calendar_end - 1);
}

constexpr Instant instant_of(UtcSeconds second) { return Instant{std::chrono::seconds{second}}; }

/// A `LocalSeconds` taken apart.
struct CivilTime {
  int year;
  unsigned month;  ///< From 1.
  unsigned day;    ///< From 1.
  unsigned second_of_day;

  static constexpr CivilTime of(LocalSeconds time) {
    const std::chrono::sys_seconds exact{std::chrono::seconds{time}};
    const auto midnight = std::chrono::floor<std::chrono::days>(exact);
    const std::chrono::year_month_day date{midnight};
    return {int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
            static_cast<unsigned>((exact - midnight).count())};
  }

  constexpr unsigned hour() const { return second_of_day / 3600; }
  constexpr unsigned minute() const { return second_of_day / 60 % 60; }
  constexpr unsigned second() const { return second_of_day % 60; }
};

}  // namespace schedulerd
