#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>

namespace schedulerd {

/// Reads ASCII text from left to right. What does not match is left unread.
class Scanner {
 public:
  /// Where numbers stop growing: beyond any that is valid, and far from overflow.
  static constexpr std::int64_t huge = 100'000'000'000'000'000;

  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  /// Whether `wanted` is next. A lower-case letter also matches its capital.
  bool sees(char wanted) const { return !done() && lower(rest_.front()) == wanted; }

  bool take(char wanted) {
    if (!sees(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Takes `word`, in any letter case.
  bool take(std::string_view word) {
    if (!same_word(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  template <typename Test>
  std::string_view take_while(Test test) {
    std::size_t length = 0;
    while (length < rest_.size() && test(rest_[length])) ++length;
    const std::string_view taken{rest_.data(), length};
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view digits() {
    return take_while([](char c) { return c >= '0' && c <= '9'; });
  }
  std::string_view letters() {
    return take_while([](char c) { return lower(c) >= 'a' && lower(c) <= 'z'; });
  }
  std::string_view blanks() {
    return take_while([](char c) { return is_blank(c); });
  }

  /// Everything up to the next blank.
  std::string_view word() {
    return take_while([](char c) { return !is_blank(c); });
  }

  std::optional<std::int64_t> number() {
    const std::string_view text = digits();
    if (text.empty()) return std::nullopt;
    std::int64_t value = 0;
    for (const char digit : text) value = std::min(value * 10 + (digit - '0'), huge);
    return value;
  }

  /// The digits after a decimal point, as that part of `whole`, rounded down.
  std::int64_t fraction_of(std::int64_t whole) {
    const std::string_view text = digits();
    return std::accumulate(text.rbegin(), text.rend(), std::int64_t{0},
                           [whole](std::int64_t part, char digit) { return (part + (digit - '0') * whole) / 10; });
  }

  static bool same_word(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, [](char x, char y) { return lower(x) == lower(y); });
  }

  /// `text` without the blanks around it.
  static std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
  }

 private:
  static char lower(char c) { return absl::ascii_tolower(c); }
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

  std::string_view rest_;
};

}  // namespace schedulerd
