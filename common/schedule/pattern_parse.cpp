#include <fmt/core.h>

#include <array>

#include "common/base/text.hpp"
#include "common/schedule/field.hpp"
#include "common/schedule/pattern.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

struct Macro {
  std::string_view name;
  std::string_view expression;
};
constexpr std::array<Macro, 7> macros{{{"@hourly", "0 * * * *"},
                                       {"@daily", "0 0 * * *"},
                                       {"@midnight", "0 0 * * *"},
                                       {"@weekly", "0 0 * * 0"},
                                       {"@monthly", "0 0 1 * *"},
                                       {"@yearly", "0 0 1 1 *"},
                                       {"@annually", "0 0 1 1 *"}}};

Result<CronPattern> parse_macro(std::string_view text) {
  for (const auto& [name, expression] : macros) {
    if (Scanner::same_word(text, name)) return CronPattern::parse(expression, Dialect::unix_cron);
  }
  if (Scanner::same_word(text, "@reboot")) return Error{"@reboot has no due times", R"(it means "onBoot": true)"};
  if (Scanner{text}.take("@every")) return Error{"@every is not a cron expression", "use fixedRate for an interval"};
  return Error{fmt::format("unknown macro {}", in_quotes(text)),
               "write @hourly, @daily, @weekly, @monthly or @yearly, with nothing after it"};
}

/// The text of each field, with the second filled in if the expression leaves it out.
class FieldTexts {
 public:
  explicit FieldTexts(std::string_view text) {
    for (Scanner scanner{text}; !scanner.done(); scanner.blanks(), ++count_) {
      const std::string_view word = scanner.word();
      if (count_ < 7) words_[count_ + 1] = word;
    }
  }

  std::size_t count() const { return count_; }

  std::string_view operator[](CronField field) const {
    return words_[static_cast<std::size_t>(field) + (count_ == 5 ? 0 : 1)];
  }

 private:
  std::array<std::string_view, 8> words_{"0"};
  std::size_t count_ = 0;
};

bool has_that_many_fields(Dialect dialect, std::size_t count) {
  return dialect == Dialect::unix_cron ? count == 5 : count == 6 || (count == 7 && dialect == Dialect::quartz);
}

Error wrong_field_count(std::string_view text, std::size_t count, std::optional<Dialect> dialect) {
  constexpr std::array<std::string_view, 3> layouts{"5: minute hour day month weekday",
                                                    "6: second minute hour day month weekday",
                                                    "6 or 7: second minute hour day month weekday [year]"};
  return {fmt::format("{} has {}", in_quotes(text), counted(static_cast<std::int64_t>(count), "field")),
          dialect ? fmt::format("the {} dialect takes {}", dialect_name(*dialect),
                                layouts[static_cast<std::size_t>(*dialect)])
                  : "write 5 (minute hour day month weekday), 6 (second first) or 7 (year last), with blanks between"};
}

/// Whether Quartz would take the field too, and for other days than Spring does.
bool quartz_disagrees(std::string_view weekday_text, const WeekDays& spring_days) {
  if (weekday_text.find_first_of("0123456789") == std::string_view::npos && spring_days.restricted()) return false;
  CronPattern quartz{.dialect = Dialect::quartz};
  return parse_cron_field(CronField::weekday, weekday_text, quartz) && quartz.weekdays != spring_days;
}

/// Settles how the two day fields combine, which is where the dialects differ most.
Status combine_days(const FieldTexts& fields, bool dialect_is_given, CronPattern& pattern) {
  const std::string_view day = fields[CronField::day];
  const std::string_view weekday = fields[CronField::weekday];
  const auto starts_open = [](std::string_view field) { return field.front() == '*' || field.front() == '?'; };
  const auto is_open = [&](std::string_view field) { return field.size() == 1 && starts_open(field); };

  pattern.either_day = pattern.dialect == Dialect::unix_cron && !starts_open(day) && !starts_open(weekday);
  if (pattern.dialect == Dialect::quartz && !is_open(day) && !is_open(weekday)) {
    return Error{"the quartz dialect cannot restrict both the day of month and the day of week",
                 "write ? for one of them"};
  }
  if (!dialect_is_given && pattern.dialect == Dialect::spring && day == "?" &&
      quartz_disagrees(weekday, pattern.weekdays)) {
    return Error{fmt::format("day of week {} means different days to Spring (1 is Monday) and to Quartz (1 is Sunday)",
                             in_quotes(weekday)),
                 "name the days, as in MON-FRI, or set the dialect to spring or quartz"};
  }
  return {};
}

}  // namespace

Result<CronPattern> CronPattern::parse(std::string_view text, std::optional<Dialect> dialect) {
  text = Scanner::trimmed(text);
  if (text.starts_with('@')) return parse_macro(text);

  const FieldTexts fields{text};
  const Dialect by_count = fields.count() == 6 ? Dialect::spring : Dialect::quartz;
  CronPattern pattern{.dialect = dialect.value_or(fields.count() == 5 ? Dialect::unix_cron : by_count)};
  if (!has_that_many_fields(pattern.dialect, fields.count())) return wrong_field_count(text, fields.count(), dialect);

  using enum CronField;
  for (const CronField field : {second, minute, hour, day, month, weekday, year}) {
    if (field == year && fields.count() < 7) break;
    if (const Status parsed = parse_cron_field(field, fields[field], pattern); !parsed) return parsed.error();
  }
  if (const Status combined = combine_days(fields, dialect.has_value(), pattern); !combined) return combined.error();

  const std::string_view minutes = fields[minute];
  pattern.sweeps =
      pattern.hours == all_hours || minutes.starts_with('*') || minutes.starts_with('/') || minutes.starts_with("0/");
  return pattern;
}

}  // namespace schedulerd
