#include "common/schedule/pattern.hpp"

#include <algorithm>

namespace schedulerd {
namespace {

/// The rarest date, a 29 February on one day of the week, comes round within this many years.
constexpr int longest_wait_years = 40;

/// All that the day fields need to know of a month.
struct MonthShape {
  unsigned length;
  unsigned first_weekday;

  MonthShape(int year, unsigned month) {
    const auto which = std::chrono::year{year} / std::chrono::month{month};
    length = unsigned{(which / std::chrono::last).day()};
    first_weekday = std::chrono::weekday{std::chrono::sys_days{which / 1}}.c_encoding();
  }

  /// The Monday to Friday that is nearest to `day` without leaving the month.
  unsigned working_day_near(unsigned day) const {
    switch ((first_weekday + day - 1) % 7) {
      case 6: return day == 1 ? 3 : day - 1;
      case 0: return day == length ? day - 2 : day + 1;
      default: return day;
    }
  }

  bits::Set counted_back(bits::Set distances) const {
    bits::Set days = 0;
    for (distances &= bits::below(length); distances != 0; distances = bits::without_lowest(distances)) {
      days |= bits::only(length - bits::lowest(distances));
    }
    return days;
  }

  /// The days from 1 to 7 that fall on `weekdays`.
  bits::Set first_week(bits::Set weekdays) const {
    return ((weekdays | weekdays << 7) >> first_weekday & WeekDays::all) << 1;
  }

  bits::Set all_weeks(bits::Set weekdays) const { return first_week(weekdays) * 0b1'0000001'0000001'0000001'0000001; }

  bits::Set matching(const MonthDays& field) const {
    bits::Set days = field.numbered | counted_back(field.from_end);
    bits::Set targets = (field.nearest & bits::range(1, length)) | counted_back(field.nearest_from_end);
    for (; targets != 0; targets = bits::without_lowest(targets)) {
      days |= bits::only(working_day_near(bits::lowest(targets)));
    }
    return days;
  }

  bits::Set matching(const WeekDays& field) const {
    bits::Set days = all_weeks(field.every) | (all_weeks(field.last) & ~bits::below(length - 6));
    for (unsigned shift = 0; field.nth >> shift != 0; shift += 7) {
      days |= first_week(field.nth >> shift & WeekDays::all) << shift;
    }
    return days;
  }
};

/// The two directions of a search, which is otherwise the same both ways.
struct Forwards {
  static constexpr int step = 1;
  static unsigned first(bits::Set set) { return bits::lowest(set); }
  static bits::Set past(bits::Set set, unsigned value) { return set & ~bits::below(value + 1); }
};

struct Backwards {
  static constexpr int step = -1;
  static unsigned first(bits::Set set) { return bits::highest(set); }
  static bits::Set past(bits::Set set, unsigned value) { return set & bits::below(value); }
};

template <typename Way>
bits::Set onwards(bits::Set set, unsigned value) {
  return Way::past(set, value) | (set & bits::only(value));
}

template <typename Way>
unsigned first_time_of_day(const CronPattern& pattern, bits::Set hours, bits::Set minutes) {
  return Way::first(hours) * 3600 + Way::first(minutes) * 60 + Way::first(pattern.seconds);
}

template <typename Way>
std::optional<unsigned> time_of_day_from(const CronPattern& pattern, const CivilTime& time) {
  if (bits::has(pattern.hours, time.hour())) {
    const bits::Set seconds = onwards<Way>(pattern.seconds, time.second());
    if (bits::has(pattern.minutes, time.minute()) && seconds != 0) {
      return time.second_of_day - time.second() + Way::first(seconds);
    }
    if (const bits::Set minutes = Way::past(pattern.minutes, time.minute())) {
      return first_time_of_day<Way>(pattern, bits::only(time.hour()), minutes);
    }
  }
  const bits::Set hours = Way::past(pattern.hours, time.hour());
  if (hours == 0) return std::nullopt;
  return first_time_of_day<Way>(pattern, hours, pattern.minutes);
}

template <typename Way>
std::optional<LocalSeconds> nearest_match(const CronPattern& pattern, LocalSeconds from) {
  const CivilTime time = CivilTime::of(from);
  const LocalSeconds midnight = from - time.second_of_day;
  const bits::Set days = pattern.days_in(time.year, time.month);
  if (bits::has(days, time.day)) {
    if (const auto today = time_of_day_from<Way>(pattern, time)) return midnight + *today;
  }

  const unsigned time_of_day = first_time_of_day<Way>(pattern, pattern.hours, pattern.minutes);
  if (const bits::Set rest = Way::past(days, time.day)) {
    return midnight + (std::int64_t{Way::first(rest)} - time.day) * seconds_per_day + time_of_day;
  }

  const int years = pattern.years ? std::max(CronPattern::last_year - time.year, time.year - CronPattern::first_year)
                                  : longest_wait_years;
  bits::Set months = Way::past(pattern.months, time.month);
  for (int passed = 0; passed <= years; ++passed, months = pattern.months) {
    const int year = time.year + passed * Way::step;
    for (; months != 0; months = Way::past(months, Way::first(months))) {
      const unsigned month = Way::first(months);
      if (const bits::Set found = pattern.days_in(year, month)) {
        return midnight_of(year, month, Way::first(found)) + time_of_day;
      }
    }
  }
  return std::nullopt;
}

/// The number of matching times of day before that of `time`.
std::int64_t earlier_in_day(const CronPattern& pattern, const CivilTime& time) {
  const auto before = [](bits::Set set, unsigned value) { return bits::count(set & bits::below(value)); };
  const unsigned per_minute = bits::count(pattern.seconds);
  std::int64_t count = before(pattern.hours, time.hour()) * bits::count(pattern.minutes) * per_minute;
  if (!bits::has(pattern.hours, time.hour())) return count;
  count += before(pattern.minutes, time.minute()) * per_minute;
  return bits::has(pattern.minutes, time.minute()) ? count + before(pattern.seconds, time.second()) : count;
}

}  // namespace

bits::Set CronPattern::days_in(int year, unsigned month) const {
  if (!bits::has(months, month)) return 0;
  if (years && (year < first_year || year > last_year || !(*years)[year - first_year])) return 0;
  const MonthShape shape{year, month};
  const bits::Set by_date = shape.matching(days);
  const bits::Set by_weekday = shape.matching(weekdays);
  return (either_day ? by_date | by_weekday : by_date & by_weekday) & bits::range(1, shape.length);
}

std::optional<LocalSeconds> CronPattern::first_from(LocalSeconds time) const {
  return nearest_match<Forwards>(*this, time);
}

std::optional<LocalSeconds> CronPattern::last_until(LocalSeconds time) const {
  return nearest_match<Backwards>(*this, time);
}

std::int64_t CronPattern::count(LocalSeconds begin, LocalSeconds end) const {
  if (begin >= end) return 0;
  const std::int64_t per_day = bits::count(hours) * bits::count(minutes) * bits::count(seconds);
  const auto earlier_in_month = [&](const CivilTime& time) {
    const bits::Set matching = days_in(time.year, time.month);
    return bits::count(matching & bits::below(time.day)) * per_day +
           (bits::has(matching, time.day) ? earlier_in_day(*this, time) : 0);
  };
  const CivilTime first = CivilTime::of(begin);
  const CivilTime last = CivilTime::of(end);
  std::int64_t whole_days = 0;
  for (unsigned index = first.year * 12 + first.month - 1; index < last.year * 12 + last.month - 1; ++index) {
    whole_days += bits::count(days_in(static_cast<int>(index / 12), index % 12 + 1));
  }
  return whole_days * per_day + earlier_in_month(last) - earlier_in_month(first);
}

bool CronPattern::ever_matches() const { return first_from(midnight_of(first_year, 1, 1)).has_value(); }

}  // namespace schedulerd
