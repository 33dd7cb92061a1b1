#include "common/schedule/describe.hpp"

#include <fmt/core.h>

#include <array>
#include <functional>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

using Phrases = std::vector<std::string>;
using Namer = std::function<std::string(unsigned)>;

/// "a, b and c".
std::string listed(const Phrases& phrases) {
  std::string text;
  for (std::size_t index = 0; index < phrases.size(); ++index) {
    if (index > 0) text += index + 1 == phrases.size() ? " and " : ", ";
    text += phrases[index];
  }
  return text;
}

std::vector<unsigned> members_of(bits::Set set) {
  std::vector<unsigned> members;
  for (; set != 0; set = bits::without_lowest(set)) members.push_back(bits::lowest(set));
  return members;
}

/// Three or more neighbours become "a to c".
Phrases in_runs(const std::vector<unsigned>& values, const Namer& name) {
  Phrases phrases;
  for (std::size_t first = 0; first < values.size(); ++first) {
    std::size_t last = first;
    while (last + 1 < values.size() && values[last + 1] == values[last] + 1) ++last;
    phrases.push_back(name(values[first]));
    if (last - first < 2) continue;
    phrases.back() += " to " + name(values[last]);
    first = last;
  }
  return phrases;
}

std::string in_digits(unsigned value) { return std::to_string(value); }

/// "minute 5", "minutes 5 and 35".
std::string numbered(std::string_view unit, bits::Set set) {
  return fmt::format("{}{} {}", unit, bits::count(set) > 1 ? "s" : "", listed(in_runs(members_of(set), in_digits)));
}

/// "every minute" or "every 5 minutes", if the set starts at 0 and divides `size` evenly.
std::optional<std::string> evenly(std::string_view unit, bits::Set set, unsigned size) {
  const unsigned count = bits::count(set);
  if (count < 2 || size % count != 0) return std::nullopt;
  const unsigned step = size / count;
  for (unsigned value = 0; value < size; value += step) {
    if (!bits::has(set, value)) return std::nullopt;
  }
  return "every " + (step == 1 ? std::string{unit} : counted(step, unit));
}

std::string clock_text(unsigned hour, unsigned minute, unsigned second = 0) {
  return fmt::format("{:02}:{:02}", hour, minute) + (second == 0 ? "" : fmt::format(":{:02}", second));
}

std::string each_time_of_day(const CronPattern& pattern) {
  Phrases times;
  for (const unsigned hour : members_of(pattern.hours)) {
    for (const unsigned minute : members_of(pattern.minutes)) {
      for (const unsigned second : members_of(pattern.seconds)) times.push_back(clock_text(hour, minute, second));
    }
  }
  return "at " + listed(times);
}

/// The stretches of the day, each from its first due minute to its last.
std::string hour_windows(const CronPattern& pattern) {
  Phrases windows;
  for (bits::Set hours = pattern.hours; hours != 0;) {
    const unsigned first = bits::lowest(hours);
    const unsigned end = bits::end_of_run(hours, first);
    windows.push_back(fmt::format("from {} to {}", clock_text(first, bits::lowest(pattern.minutes)),
                                  clock_text(end - 1, bits::highest(pattern.minutes))));
    hours &= ~bits::below(end);
  }
  return windows.size() <= 3 ? listed(windows) : "in " + numbered("hour", pattern.hours);
}

std::string within_the_hour(const CronPattern& pattern) {
  const auto even_minutes = evenly("minute", pattern.minutes, 60);
  if (pattern.seconds == bits::only(0)) return even_minutes.value_or("at " + numbered("minute", pattern.minutes));
  const auto even_seconds = evenly("second", pattern.seconds, 60);
  const std::string seconds = even_seconds.value_or("at " + numbered("second", pattern.seconds));
  if (pattern.minutes == CronPattern::all_sixty) return even_seconds ? seconds : seconds + " of every minute";
  return even_minutes ? fmt::format("{} of a minute, {}", seconds, *even_minutes)
                      : fmt::format("{} of {}", seconds, numbered("minute", pattern.minutes));
}

bool has_few_times(const CronPattern& pattern) {
  return bits::count(pattern.hours) * bits::count(pattern.minutes) * bits::count(pattern.seconds) <= 4;
}

std::string time_words(const CronPattern& pattern) {
  if (has_few_times(pattern)) return each_time_of_day(pattern);
  const auto even_hours = evenly("hour", pattern.hours, 24);
  const bool on_the_hour = pattern.minutes == bits::only(0) && pattern.seconds == bits::only(0);
  if (on_the_hour) return even_hours.value_or("on the hour " + hour_windows(pattern));

  const std::string minutes = within_the_hour(pattern);
  const bool even_minutes = evenly("minute", pattern.minutes, 60).has_value();
  if (pattern.hours == CronPattern::all_hours) return even_minutes ? minutes : minutes + " of every hour";
  if (even_hours && !even_minutes) return fmt::format("{}, {}", minutes, *even_hours);
  return fmt::format("{} {}", minutes, hour_windows(pattern));
}

std::string month_day_words(const MonthDays& days) {
  const auto from_end = [](unsigned distance) {
    return distance == 0 ? "the last day" : fmt::format("the day {} before the last", counted(distance, "day"));
  };
  Phrases phrases;
  if (days.numbered != 0) phrases.push_back(numbered("day", days.numbered));
  for (const unsigned distance : members_of(days.from_end)) phrases.push_back(from_end(distance));
  for (const unsigned day : members_of(days.nearest)) phrases.push_back(fmt::format("the weekday nearest day {}", day));
  for (const unsigned distance : members_of(days.nearest_from_end)) {
    phrases.push_back(distance == 0 ? "the last weekday" : "the weekday nearest " + from_end(distance));
  }
  return listed(phrases);
}

std::string weekday_words(const WeekDays& weekdays) {
  constexpr std::array<std::string_view, 5> ordinals{"first", "second", "third", "fourth", "fifth"};
  const bits::Set from_monday = (weekdays.every | weekdays.every << 7) & bits::range(1, 7);
  Phrases phrases = in_runs(members_of(from_monday), [](unsigned day) { return std::string{weekday_names[day % 7]}; });
  for (const unsigned nth : members_of(weekdays.nth)) {
    phrases.push_back(fmt::format("the {} {}", ordinals[nth / 7], weekday_names[nth % 7]));
  }
  for (const unsigned day : members_of(weekdays.last))
    phrases.push_back(fmt::format("the last {}", weekday_names[day]));
  return listed(phrases);
}

std::string date_words(const CronPattern& pattern) {
  const auto month_name = [](unsigned month) { return std::string{month_names[month - 1]}; };
  const bool any_month = pattern.months == CronPattern::all_months;
  const std::string months = any_month ? "the month" : listed(in_runs(members_of(pattern.months), month_name));
  const std::string in_months = any_month ? "" : " in " + months;
  const bool by_date = pattern.days.restricted();
  const bool by_weekday = pattern.weekdays.restricted();
  if (pattern.either_day ? !by_date || !by_weekday : !by_date && !by_weekday) {
    return (has_few_times(pattern) ? " every day" : "") + in_months;
  }

  std::string dates = fmt::format(" on {} of {}", month_day_words(pattern.days), months);
  const std::string weekdays = weekday_words(pattern.weekdays);
  if (!by_weekday) return dates;
  if (!by_date) return " on " + weekdays + (pattern.weekdays.every == 0 ? " of " + months : in_months);
  return pattern.either_day ? fmt::format("{}, and also on {}{}", dates, weekdays, in_months)
                            : fmt::format("{}, but only on {}", dates, weekdays);
}

std::string year_words(const CronPattern& pattern) {
  if (!pattern.years) return "";
  std::vector<unsigned> years;
  for (unsigned index = 0; index < pattern.years->size(); ++index) {
    if ((*pattern.years)[index]) years.push_back(CronPattern::first_year + index);
  }
  Phrases phrases = in_runs(years, in_digits);
  if (phrases.size() > 6) phrases = {phrases[0], phrases[1], phrases[2], "others up to " + in_digits(years.back())};
  return ", in " + listed(phrases);
}

/// What the change of the clocks that opens `span` does to the schedule, if anything.
std::optional<std::string> note_on_change(const CronPattern& pattern, const ZoneSpan& span) {
  const LocalSeconds from = span.begin + span.offset_before;
  const LocalSeconds to = span.begin + span.offset;
  const std::int64_t affected = pattern.count(std::min(from, to), std::max(from, to));
  if (affected == 0) return std::nullopt;

  const auto clock = [](LocalSeconds local) {
    const CivilTime time = CivilTime::of(local);
    return clock_text(time.hour(), time.minute(), time.second());
  };
  const LocalSeconds first = pattern.first_from(std::min(from, to)).value();
  const CivilTime day = CivilTime::of(first);
  const std::string runs = affected == 1 ? fmt::format("the run at {} happens", clock(first))
                                         : fmt::format("the {} runs in between happen", affected);
  const std::string_view on_repeat = pattern.sweeps ? "twice" : "once, on the first pass";
  return fmt::format("on {:04}-{:02}-{:02} the clocks go {} from {} to {}, so {} {}", day.year, day.month, day.day,
                     to > from ? "forward" : "back", clock(from), clock(to), runs,
                     to > from ? (affected == 1 ? "at " : "as one, at ") + clock(to) : on_repeat);
}

}  // namespace

std::string describe(const CronSchedule& schedule) {
  const CronPattern& pattern = schedule.pattern();
  if (!pattern.ever_matches()) return "never";
  return time_words(pattern) + date_words(pattern) + year_words(pattern);
}

std::vector<std::string> daylight_saving_notes(const CronSchedule& schedule, Instant after) {
  std::vector<std::string> notes;
  if (schedule.pattern().hours == CronPattern::all_hours) return notes;
  const UtcSeconds horizon = second_of(after) + 366 * seconds_per_day;
  for (ZoneSpan span = schedule.zone().span_at(second_of(after)); span.end <= horizon;) {
    const UtcSeconds boundary = span.end;
    span = schedule.zone().span_at(boundary);
    if (span.begin != boundary) continue;
    if (auto note = note_on_change(schedule.pattern(), span)) notes.push_back(std::move(*note));
  }
  return notes;
}

}  // namespace schedulerd
