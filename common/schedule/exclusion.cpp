#include "common/schedule/exclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/schedule/moment.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

/// The end of the run of matching seconds, minutes or hours that `local` lies in, if it matches.
std::optional<LocalSeconds> end_of_matches(const CronPattern& pattern, LocalSeconds local) {
  const CivilTime time = CivilTime::of(local);
  if (!bits::has(pattern.seconds, time.second()) || !bits::has(pattern.minutes, time.minute()) ||
      !bits::has(pattern.hours, time.hour()) || !bits::has(pattern.days_in(time.year, time.month), time.day)) {
    return std::nullopt;
  }
  const auto run_end = [&](bits::Set set, unsigned value, unsigned unit) {
    return local - time.second_of_day % unit + (bits::end_of_run(set, value) - value) * unit;
  };
  if (pattern.seconds != CronPattern::all_sixty) return run_end(pattern.seconds, time.second(), 1);
  if (pattern.minutes != CronPattern::all_sixty) return run_end(pattern.minutes, time.minute(), 60);
  return run_end(pattern.hours, time.hour(), 3600);
}

/// No cron expression starts with a year and a hyphen, or is a single word other than a macro.
bool looks_like_days(std::string_view text) {
  Scanner year{text};
  Scanner words{text};
  words.word();
  return (year.digits().size() == 4 && year.sees('-')) || (words.done() && !text.starts_with('@'));
}

Result<LocalSeconds> parse_day(std::string_view text) {
  const auto moment = Moment::parse(text);
  if (moment && moment->date()) return *moment->date();
  return Error{moment ? fmt::format("{} is not a whole day", in_quotes(text)) : moment.error().message,
               R"(write a day, a range such as "2027-12-24/2027-12-31", or a cron expression such as "* 2-4 * * *")"};
}

}  // namespace

Result<Exclusion> Exclusion::parse(std::string_view text) {
  text = Scanner::trimmed(text);
  if (looks_like_days(text)) return parse_days(text);

  auto pattern = CronPattern::parse(text, std::nullopt);
  if (!pattern) return pattern.error();
  if (!pattern->ever_matches()) {
    return Error{fmt::format("{} matches no date in any year", in_quotes(text)), "check its day against its month"};
  }
  if (pattern->dialect == Dialect::unix_cron) pattern->seconds = CronPattern::all_sixty;
  return Exclusion{text, *pattern};
}

Result<Exclusion> Exclusion::parse_days(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto first = parse_day(text.substr(0, slash));
  if (!first) return first.error();
  const auto last = slash == std::string_view::npos ? first : parse_day(text.substr(slash + 1));
  if (!last) return last.error();
  if (*last < *first)
    return Error{fmt::format("{} ends before it begins", in_quotes(text)), "put the earlier day first"};
  return Exclusion{text, Days{*first, *last + seconds_per_day}};
}

std::optional<Instant> Exclusion::covers_until(Instant time, Zone zone) const {
  const ZoneSpan span = zone.span_at(second_of(time));
  const LocalSeconds local = second_of(time) + span.offset;
  if (const auto* days = std::get_if<Days>(&times_)) {
    if (local < days->begin || local >= days->end) return std::nullopt;
    const Instant end = zone.first_showing(std::chrono::local_seconds{std::chrono::seconds{days->end}});
    // Clocks that go back over midnight pass the end of a day twice.
    return end > time ? end : instant_of(days->end - span.offset);
  }
  const auto end = end_of_matches(std::get<CronPattern>(times_), local);
  if (!end) return std::nullopt;
  return instant_of(std::min(*end - span.offset, span.end));
}

}  // namespace schedulerd
