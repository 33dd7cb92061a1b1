#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace schedulerd {

/// The length of the well-formed UTF-8 character that `text` starts with, or 0.
[[nodiscard]] std::size_t utf8_length(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);

/// Safe for one line of a terminal or log: control characters and bytes that are not UTF-8 become `\n` or `\x1b`.
[[nodiscard]] std::string printable(std::string_view text);

/// `printable`, in double quotes, and cut short if it is long. For showing the user's text in a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// `did you mean "x"?` with the candidate that `word` is likely a slip for, or "".
[[nodiscard]] std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

/// "1 run", "2 runs".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

/// The same on every machine and in every release, so it may be stored.
[[nodiscard]] std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace schedulerd
