#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/job/read.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_name_bytes = 128;

/// UTF-8 sorts as its code points do. The joiners U+200C and U+200D are left out: some scripts need them.
bool is_blank_or_control(std::string_view character) {
  if (character.size() == 1) return character[0] <= ' ' || character[0] == '\x7f';
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> ranges{{
      {"\xc2\x80", "\u00a0"},
      {"\u1680", "\u1680"},
      {"\u2000", "\u200b"},
      {"\u200e", "\u200f"},
      {"\u2028", "\u202f"},
      {"\u205f", "\u206f"},
      {"\u3000", "\u3000"},
      {"\ufeff", "\ufeff"},
  }};
  return std::ranges::any_of(ranges,
                             [&](const auto& range) { return range.first <= character && character <= range.second; });
}

}  // namespace

Status check_job_name(std::string_view name) {
  const auto fault = [&](std::string_view what, const char* remedy) {
    return Error{fmt::format("{} {}", in_quotes(name), what), remedy};
  };
  if (name.empty()) return Error{"the name is empty", R"(write one such as "nightly-backup")"};
  if (name.size() > max_name_bytes) return fault("is longer than 128 bytes", "shorten it");
  if (name[0] == '-') return fault(R"(starts with "-", like an option)", "start it with a letter or digit");
  if (std::ranges::all_of(name, absl::ascii_isdigit))
    return fault("is all digits, like a run's number", "add a letter");
  for (std::string_view rest = name; !rest.empty();) {
    if (absl::ascii_isalnum(rest[0])) {
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view character = rest.substr(0, rest[0] > 0 ? 1 : utf8_length(rest));
    if (character.empty()) return fault("is not UTF-8", "write it in UTF-8");
    if (is_blank_or_control(character))
      return fault("holds a blank or a control character", R"(use "-" or "_" instead)");
    if (const char c = character[0]; c == '/' || c == '*' || c == '?' || c == '[' || c == ']') {
      return fault("holds " + in_quotes(character), "leave out / * ? [ and ]");
    }
    rest.remove_prefix(character.size());
  }
  return {};
}

}  // namespace schedulerd
