#include "common/base/text.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace schedulerd {
namespace {

/// Edits from one word to the other in any letter case, or `too_many` if there are at least that many. A swap of two
/// neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t too_many) {
  const auto same = [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); };
  while (!a.empty() && !b.empty() && same(a[0], b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= too_many) return too_many;
  if (a.empty() || b.empty()) return a.size() + b.size();
  std::size_t least = too_many;
  const auto edit = [&](std::size_t of_a, std::size_t of_b) {
    if (least > 1) least = 1 + edit_distance(a.substr(of_a), b.substr(of_b), least - 1);
  };
  edit(1, 1);
  edit(1, 0);
  edit(0, 1);
  if (a.size() > 1 && b.size() > 1 && same(a[0], b[1]) && same(a[1], b[0])) edit(2, 2);
  return least;
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  return first < 0x20 || first == 0x7f || (first == 0xc2 && static_cast<unsigned char>(character[1]) < 0xa0);
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  const std::size_t length = 2 + std::size_t{byte(0) >= 0xe0} + std::size_t{byte(0) >= 0xf0};
  if (byte(0) < 0xc2 || byte(0) > 0xf4 || text.size() < length) return 0;
  char32_t point = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    point = point << 6 | (byte(i) & 0x3f);
  }
  const bool overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
  const bool surrogate = point >= 0xd800 && point < 0xe000;
  return overlong || surrogate || point > 0x10ffff ? 0 : length;
}

bool is_utf8(std::string_view text) {
  while (const std::size_t length = utf8_length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const bool plain = length > 0 && !is_control(text);
    if (plain) {
      shown += text.substr(0, length);
    } else if (const std::size_t named = std::string_view{"\n\t\r"}.find(text[0]); named != std::string_view::npos) {
      shown += {'\\', "ntr"[named]};
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(plain ? length : 1);
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  std::size_t end = 0;
  while (end < text.size() && end < 200) end += std::max<std::size_t>(1, utf8_length(text.substr(end)));
  return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  std::size_t least = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string_view candidate : candidates) {
    if (const std::size_t distance = edit_distance(word, candidate, least); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("did you mean {}?", in_quotes(nearest));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace schedulerd
