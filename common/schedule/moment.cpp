#include "common/schedule/moment.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "common/schedule/duration.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

using LocalTime = std::chrono::local_time<Duration>;

Error not_a_time() {
  return {"not a time", R"(write "2027-03-01", "2027-03-01 09:00" or, with an offset, "2027-03-01T09:00:00+01:00")"};
}

/// A number of `fewest` to `most` digits.
std::optional<int> read_digits(Scanner& scanner, std::size_t fewest, std::size_t most) {
  const std::string_view digits = scanner.digits();
  if (digits.size() < fewest || digits.size() > most) return std::nullopt;
  return Scanner{digits}.number();
}

/// The same behind `separator`.
std::optional<int> read_digits_after(char separator, Scanner& scanner, std::size_t fewest, std::size_t most) {
  if (!scanner.take(separator)) return std::nullopt;
  return read_digits(scanner, fewest, most);
}

Result<Duration> read_date(Scanner& scanner) {
  const auto year = read_digits(scanner, 4, 4);
  const auto month = read_digits_after('-', scanner, 1, 2);
  const auto day = read_digits_after('-', scanner, 1, 2);
  if (!year || !month || !day) return not_a_time();
  if (*month < 1 || *month > 12) {
    return Error{fmt::format("there is no month {}", *month), "write the year, then the month, then the day"};
  }
  const unsigned length{(std::chrono::year{*year} / *month / std::chrono::last).day()};
  if (*day < 1 || *day > static_cast<int>(length)) {
    return Error{fmt::format("{} {} has no day {}", month_names[*month - 1], *year, *day),
                 fmt::format("write a day from 1 to {}", length)};
  }
  return std::chrono::seconds{midnight_of(*year, *month, *day)};
}

Result<Duration> read_time_of_day(Scanner& scanner) {
  const auto hour = read_digits(scanner, 1, 2);
  const auto minute = read_digits_after(':', scanner, 2, 2);
  const bool has_seconds = scanner.take(':');
  const auto second = has_seconds ? read_digits(scanner, 2, 2) : 0;
  if (!hour || !minute || !second) return not_a_time();
  // RFC 3339 allows a leap second, which the system's clock counts as the next one.
  if (*hour > 23 || *minute > 59 || *second > 60) {
    return Error{"no day has that time", "write a time from 00:00 to 23:59:59"};
  }
  const bool has_fraction = has_seconds && (scanner.take('.') || scanner.take(','));
  return *hour * 1h + *minute * 1min + *second * 1s + Duration{has_fraction ? scanner.fraction_of(1'000'000) : 0};
}

/// "Z", "UTC", "+01:00", "+0100" or "+01", and nothing after it.
Result<Duration> read_offset(Scanner& scanner) {
  const Error unknown{fmt::format("{} is not an offset from UTC", in_quotes(scanner.rest())),
                      R"(write "Z" or something like "+01:00", or leave it out for local time; hours go up to 23)"};
  if (scanner.take('z') || scanner.take("UTC")) return scanner.done() ? Result<Duration>{0s} : unknown;
  const bool west = scanner.take('-');
  if (!west && !scanner.take('+')) return unknown;
  const std::string_view digits = scanner.digits();
  const std::int64_t number = Scanner{digits}.number().value_or(0);
  const bool compact = digits.size() == 4;
  const std::int64_t hours = compact ? number / 100 : number;
  const std::int64_t minutes =
      !compact && scanner.take(':') ? read_digits(scanner, 2, 2).value_or(60) : (compact ? number % 100 : 0);
  if ((!compact && digits.size() != 2) || hours > 23 || minutes > 59 || !scanner.done()) return unknown;
  return (west ? -1 : 1) * (hours * 1h + minutes * 1min);
}

/// The last time at or before `now`, or the first one after it, at which the clocks show `time_of_day`.
Instant nearest_showing(Duration time_of_day, Zone zone, Instant now, Tense tense) {
  const auto today = std::chrono::floor<std::chrono::days>(LocalTime{std::chrono::seconds{zone.local_at(now)}});
  const Instant time = zone.first_showing(today + time_of_day);
  if (tense == Tense::past) return time <= now ? time : zone.first_showing(today - 24h + time_of_day);
  return time > now ? time : zone.first_showing(today + 24h + time_of_day);
}

}  // namespace

Result<Moment> Moment::parse(std::string_view text) {
  const auto refuse = [text](const Error& error) { return error.at(in_quotes(text)); };
  const auto within_calendar = [&](Form form, Duration since_1970) -> Result<Moment> {
    const Instant time{since_1970};
    if (time >= instant_of(calendar_begin) && time < instant_of(calendar_end)) return Moment{form, since_1970};
    return refuse({"the year is out of range", "write a year from 0001 to 9999"});
  };

  Scanner scanner{Scanner::trimmed(text)};
  const auto date = read_date(scanner);
  if (!date) return refuse(date.error());
  if (scanner.done()) return within_calendar(Form::date, *date);

  if (!scanner.take('t') && scanner.blanks().empty()) return refuse(not_a_time());
  const auto time_of_day = read_time_of_day(scanner);
  if (!time_of_day) return refuse(time_of_day.error());
  if (scanner.done()) return within_calendar(Form::local, *date + *time_of_day);

  scanner.blanks();
  const auto offset = read_offset(scanner);
  if (!offset) return refuse(offset.error());
  return within_calendar(Form::absolute, *date + *time_of_day - *offset);
}

Instant Moment::in(Zone zone) const {
  return form_ == Form::absolute ? Instant{since_1970_} : zone.first_showing(LocalTime{since_1970_});
}

Instant Moment::end_in(Zone zone) const {
  return form_ == Form::date ? zone.first_showing(LocalTime{since_1970_ + 24h}) - Duration{1} : in(zone);
}

std::optional<LocalSeconds> Moment::date() const {
  return form_ == Form::date ? std::optional{since_1970_ / 1s} : std::nullopt;
}

std::string Moment::text() const {
  std::string text = format_utc(Instant{since_1970_});
  if (form_ == Form::absolute) return text;
  const std::size_t separator = text.find('T');
  text[separator] = ' ';
  text.resize(form_ == Form::date ? separator : text.size() - 1);
  return text;
}

Result<Instant> parse_time(std::string_view text, Zone zone, Instant now, Tense tense) {
  text = Scanner::trimmed(text);
  if (Scanner::same_word(text, "now")) return now;

  Scanner shape{text};
  const bool starts_with_number = !shape.digits().empty();
  if (starts_with_number && shape.sees('-')) {
    const auto moment = Moment::parse(text);
    if (!moment) return moment.error();
    return moment->in(zone);
  }
  if (starts_with_number && shape.sees(':')) {
    Scanner scanner{text};
    const auto time_of_day = read_time_of_day(scanner);
    if (!time_of_day) return time_of_day.error().at(in_quotes(text));
    if (scanner.done()) return nearest_showing(*time_of_day, zone, now, tense);
  }

  const bool ago = text.ends_with(" ago");
  if (const auto distance = parse_duration(ago ? text.substr(0, text.size() - 4) : text)) {
    return ago || tense == Tense::past ? now - *distance : now + *distance;
  }
  return Error{
      fmt::format("{} is not a time", in_quotes(text)),
      fmt::format(R"(write "2027-03-01 09:00", "2027-03-01T08:00:00Z", "09:00", "now", or "2h" for two hours {})",
                  tense == Tense::past ? "ago" : "from now")};
}

}  // namespace schedulerd
