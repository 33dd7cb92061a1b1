#include "common/schedule/duration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

constexpr Duration longest_duration = std::chrono::years{200};
constexpr std::string_view duration_examples = R"(write something like "500ms", "90s", "1h30m", "2 days" or "PT15M")";

struct DurationUnit {
  Duration length;
  std::array<std::string_view, 5> spellings;
};
constexpr std::array<DurationUnit, 6> duration_units{{
    {7 * 24h, {"w", "wk", "wks", "week", "weeks"}},
    {24h, {"d", "day", "days"}},
    {1h, {"h", "hr", "hrs", "hour", "hours"}},
    {1min, {"m", "min", "mins", "minute", "minutes"}},
    {1s, {"s", "sec", "secs", "second", "seconds"}},
    {1ms, {"ms", "msec", "millis", "millisecond", "milliseconds"}},
}};

std::optional<Duration> unit_length(std::string_view word) {
  const auto is_word = [word](std::string_view spelling) { return Scanner::same_word(spelling, word); };
  for (const auto& [length, spellings] : duration_units) {
    if (!word.empty() && std::ranges::any_of(spellings, is_word)) return length;
  }
  return std::nullopt;
}

/// Adds up a number and a unit at a time.
class DurationParser {
 public:
  explicit DurationParser(std::string_view text) : text_(text), scanner_(text) {}

  Result<Duration> parse() {
    const Status status = scanner_.take('p') ? iso_terms() : plain_terms();
    if (!status) return status.error();
    return total_;
  }

 private:
  struct Number {
    std::int64_t whole;
    std::string_view fraction;
  };

  Status plain_terms() {
    do {
      const auto amount = number(false);
      if (!amount) return malformed();
      scanner_.blanks();
      const std::string_view word = scanner_.letters();
      scanner_.blanks();
      if (word.empty()) return scanner_.done() ? fault("ends without a unit") : malformed();
      // Next to hours or seconds, a capital M can only be minutes.
      if (word == "M" && scanner_.done() && last_unit_ > 24h) {
        return fault("could be minutes or months", R"(write "m" for minutes; for months, use cron)");
      }
      const auto unit = unit_length(word);
      if (!unit) return unknown_unit(word);
      if (Status added = add(*amount, *unit); !added) return added;
    } while (!scanner_.done());
    return {};
  }

  Status iso_terms() {
    bool in_time = false;
    do {
      in_time = in_time || scanner_.take('t');
      const auto amount = number(true);
      const std::string_view letter = scanner_.rest().substr(0, 1);
      if (!amount || !scanner_.take(letter)) return malformed();
      const auto unit = unit_length(letter);
      if (!in_time && (unit == 1min || Scanner::same_word(letter, "y"))) {
        return fault("counts months or years, which vary in length",
                     R"(minutes come after a T, as in "PT15M"; for months, write days or use cron)");
      }
      if (!unit || in_time != (*unit < 24h)) return malformed();
      if (Status added = add(*amount, *unit); !added) return added;
    } while (!scanner_.done());
    return {};
  }

  /// Outside ISO 8601 a comma is refused, since "1,500ms" reads two ways.
  std::optional<Number> number(bool decimal_comma) {
    const auto whole = scanner_.number();
    const bool has_point = scanner_.take('.') || (decimal_comma && scanner_.take(','));
    const std::string_view fraction = has_point ? scanner_.digits() : "";
    if (has_point ? fraction.empty() : !whole) return std::nullopt;
    return Number{whole.value_or(0), fraction};
  }

  Status add(const Number& amount, Duration unit) {
    if (unit >= last_unit_) return fault("repeats a unit or has them out of order", "write each once, largest first");
    last_unit_ = unit;
    total_ += std::min(amount.whole, longest_duration / unit + 1) * unit;
    total_ += Duration{Scanner{amount.fraction}.fraction_of(unit.count())};
    if (total_ > longest_duration) return fault("is longer than 200 years", "write a shorter duration");
    if (total_ % 1ms != 0ms) return fault("is finer than a millisecond", "round it to whole milliseconds");
    return {};
  }

  Error unknown_unit(std::string_view word) const {
    return fault(fmt::format("has the unknown unit {}", in_quotes(word)),
                 "the units are ms, s, m, h, d and w; for months and years, use cron");
  }

  Error malformed() const { return fault("is not a duration"); }

  Error fault(std::string_view what, std::string_view remedy = duration_examples) const {
    return {fmt::format("{} {}", in_quotes(text_), what), std::string{remedy}};
  }

  std::string_view text_;
  Scanner scanner_;
  Duration total_{};
  Duration last_unit_ = Duration::max();
};

Result<Duration> parse_level(std::string_view text, std::string_view number, std::span<const Duration> levels) {
  if (levels.empty()) {
    return Error{fmt::format("{}: there are no delay levels here", in_quotes(text)), std::string{duration_examples}};
  }
  Scanner scanner{Scanner::trimmed(number)};
  const std::int64_t level = scanner.number().value_or(0);
  if (scanner.done() && level >= 1 && level <= std::ssize(levels)) return levels[level - 1];
  return Error{fmt::format("{} is not one of the delay levels", in_quotes(text)),
               fmt::format(R"(write "level:1" to "level:{}", or change delayLevels in the settings)", levels.size())};
}

}  // namespace

Result<Duration> parse_duration(std::string_view text, BareNumber bare, std::span<const Duration> levels) {
  text = Scanner::trimmed(text);
  Scanner scanner{text};
  if (scanner.take("level:")) return parse_level(text, scanner.rest(), levels);
  if (scanner.sees('-')) return Error{fmt::format("{} is negative", in_quotes(text)), "leave out the minus sign"};
  if (const auto number = scanner.number(); number && scanner.done()) {
    if (bare == BareNumber::milliseconds) {
      if (*number <= longest_duration / 1ms) return *number * 1ms;
      return Error{fmt::format("{} is longer than 200 years", in_quotes(text)), "write fewer milliseconds"};
    }
    return Error{fmt::format("{} has no unit", *number), fmt::format(R"(write "{0}s", "{0}m" or "{0}h")", *number)};
  }
  return DurationParser{text}.parse();
}

}  // namespace schedulerd
