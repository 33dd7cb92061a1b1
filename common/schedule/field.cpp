#include "common/schedule/field.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <span>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

struct FieldRules {
  std::string_view name;
  unsigned min;
  unsigned max;
  unsigned period;  ///< After how many values a reversed range starts over.
  std::span<const std::string_view> names;
  std::string_view examples;
};

constexpr std::array<FieldRules, 7> field_rules{{
    {"second", 0, 59, 60, {}, R"("0", "15,45", "10-20" or "*/5")"},
    {"minute", 0, 59, 60, {}, R"("0", "15,45", "10-20" or "*/5")"},
    {"hour", 0, 23, 24, {}, R"("0", "6,18", "9-17" or "*/4")"},
    {"day of month", 1, 31, 31, {}, R"("1,15", "1-7", "L", "L-3" or "15W")"},
    {"month", 1, 12, 12, month_names, R"("1", "JAN,JUL", "MAR-OCT" or "*/3")"},
    {"day of week", 0, 7, 7, weekday_names, R"("SAT,SUN", "MON-FRI", "FRI#3" or "FRIL")"},
    {"year", CronPattern::first_year, CronPattern::last_year, 0, {}, R"("2030" or "2030-2035")"},
}};

/// Reads one comma-separated list. Each step returns false once it has set `fault_`.
class FieldParser {
 public:
  FieldParser(CronField field, std::string_view text, CronPattern& pattern)
      : field_(field),
        rules_(field_rules[static_cast<std::size_t>(field)]),
        min_(field == CronField::weekday && pattern.dialect == Dialect::quartz ? 1 : rules_.min),
        text_(text),
        scanner_(text),
        pattern_(pattern) {}

  Status parse() {
    if (text_ == "*" || (text_ == "?" && (field_ == CronField::day || field_ == CronField::weekday))) {
      if (field_ != CronField::year) add(bits::range(min_, rules_.max));
      return {};
    }
    if (field_ == CronField::weekday && Scanner::same_word(text_, "L")) {
      pattern_.weekdays.every = bits::only(6);  // The last day of the week.
      return {};
    }
    do {
      if (!item()) return std::move(fault_);
    } while (scanner_.take(','));
    if (scanner_.done()) return {};
    unexpected("a comma or a blank");
    return std::move(fault_);
  }

 private:
  bool item() {
    if (field_ == CronField::day && scanner_.take('l')) return day_from_end();
    if (scanner_.take('*') || scanner_.sees('/')) {
      // Spring's week starts on Monday, which shows only with a step.
      const unsigned first = is_spring_weekday() ? 1 : min_;
      return scanner_.take('/') ? open_range(first) : add_range(first, rules_.max, 1);
    }
    unsigned first = 0;
    if (!value(first)) return false;
    if (scanner_.take('-')) return closed_range(first);
    if (scanner_.take('/')) return open_range(first);
    if (field_ == CronField::day && scanner_.take('w')) {
      pattern_.days.nearest |= bits::only(first);
      return true;
    }
    if (field_ == CronField::weekday && scanner_.take('l')) {
      pattern_.weekdays.last |= from_sunday(bits::only(first));
      return true;
    }
    if (field_ == CronField::weekday && scanner_.take('#')) return nth_weekday(first);
    return add_range(first, first, 1);
  }

  bool value(unsigned& out) {
    const std::string_view start = scanner_.rest();
    if (const auto number = scanner_.number()) {
      if (*number < min_ || *number > rules_.max) return out_of_range(Scanner{start}.digits());
      out = *number;
      return true;
    }
    for (unsigned index = 0; index < rules_.names.size(); ++index) {
      const std::string_view name = rules_.names[index];
      if (!scanner_.take(name.substr(0, 3))) continue;
      scanner_.take(name.substr(3));
      out = is_spring_weekday() && index == 0 ? 7 : min_ + index;
      return true;
    }
    return unexpected(rules_.names.empty() ? "a number" : "a number or a name");
  }

  bool step(unsigned& out) {
    const auto number = scanner_.number();
    if (!number) return unexpected("a step");
    if (*number == 0) return fail("the step is 0", "write a step of 1 or more after the /");
    out = std::min<std::int64_t>(*number, std::numeric_limits<int>::max());
    return true;
  }

  bool closed_range(unsigned first) {
    unsigned last = 0;
    unsigned by = 1;
    if (!value(last) || (scanner_.take('/') && !step(by))) return false;
    if (is_spring_weekday() && first == 7) first = 0;
    if (last >= first) return add_range(first, last, by);
    if (field_ == CronField::year) return fail("the range runs backwards", "put the earlier year first");
    pattern_.wraps = true;
    return add_range(first, last + rules_.period, by);
  }

  bool open_range(unsigned first) {
    unsigned by = 1;
    if (!step(by)) return false;
    if (pattern_.dialect == Dialect::quartz && field_ != CronField::year && by > rules_.max) {
      return fail("the step is over " + std::to_string(rules_.max), "for a longer interval, use fixedRate");
    }
    if (field_ <= CronField::month && by > 1 && rules_.period % by != 0 && text_.find(',') == std::string_view::npos) {
      pattern_.uneven_step = {field_, by};
    }
    return add_range(first, rules_.max, by);
  }

  bool day_from_end() {
    std::int64_t distance = 0;
    if (scanner_.take('-')) {
      const auto number = scanner_.number();
      if (!number) return unexpected("a number of days");
      if (*number > 30) return fail("no month is that long", "write L-1 to L-30");
      distance = *number;
    }
    (scanner_.take('w') ? pattern_.days.nearest_from_end : pattern_.days.from_end) |= bits::only(distance);
    return true;
  }

  bool nth_weekday(unsigned weekday) {
    const auto week = scanner_.number();
    if (!week) return unexpected("a number from 1 to 5");
    if (*week == 0) return fail("weeks count from 1", "write #1 to #5");
    if (*week <= 5) pattern_.weekdays.nth |= from_sunday(bits::only(weekday)) << (*week - 1) * 7;
    return true;
  }

  /// `last` lies beyond the field if the range wraps round.
  bool add_range(unsigned first, unsigned last, unsigned by) {
    if (field_ == CronField::year) {
      if (!pattern_.years) pattern_.years.emplace();
      for (unsigned year = first; year <= last; year += by) pattern_.years->set(year - min_);
      return true;
    }
    bits::Set values = 0;
    for (unsigned at = first; at <= last; at += by) values |= bits::only(at > rules_.max ? at - rules_.period : at);
    add(values);
    return true;
  }

  void add(bits::Set values) {
    switch (field_) {
      case CronField::second: pattern_.seconds |= values; break;
      case CronField::minute: pattern_.minutes |= values; break;
      case CronField::hour: pattern_.hours |= values; break;
      case CronField::day: pattern_.days.numbered |= values; break;
      case CronField::month: pattern_.months |= values; break;
      case CronField::weekday: pattern_.weekdays.every |= from_sunday(values); break;
      case CronField::year: break;
    }
  }

  /// From the dialect's numbers for the days of the week to ours.
  bits::Set from_sunday(bits::Set values) const {
    values >>= min_;
    return (values | values >> 7) & WeekDays::all;
  }

  bool is_spring_weekday() const { return field_ == CronField::weekday && pattern_.dialect == Dialect::spring; }

  [[gnu::cold, gnu::noinline]] bool out_of_range(std::string_view number) {
    std::string remedy = fmt::format("write a number from {} to {}", min_, rules_.max);
    if (field_ == CronField::weekday) remedy += fmt::format(" ({} is Sunday), or a name such as MON", min_);
    return fail(fmt::format("{} is out of range", number.substr(0, 20)), std::move(remedy));
  }

  [[gnu::cold, gnu::noinline]] bool unexpected(std::string_view wanted) {
    const std::string found = scanner_.done() ? "the end" : in_quotes(scanner_.rest());
    return fail(fmt::format("expected {} at {}", wanted, found),
                scanner_.sees('?') ? "? can only be the whole of a day field; write * for any value"
                                   : fmt::format(R"(write "*", or something like {})", rules_.examples));
  }

  [[gnu::cold, gnu::noinline]] bool fail(std::string_view fault, std::string remedy) {
    fault_ = Error{fmt::format("{} {}: {}", rules_.name, in_quotes(text_), fault), std::move(remedy)};
    return false;
  }

  CronField field_;
  const FieldRules& rules_;
  unsigned min_;
  std::string_view text_;
  Scanner scanner_;
  CronPattern& pattern_;
  Status fault_;
};

}  // namespace

std::string_view field_name(CronField field) { return field_rules[static_cast<std::size_t>(field)].name; }

[[gnu::flatten]] Status parse_cron_field(CronField field, std::string_view text, CronPattern& pattern) {
  return FieldParser{field, text, pattern}.parse();
}

}  // namespace schedulerd
