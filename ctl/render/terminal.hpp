#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace schedulerd::ctl {

/// What a piece of text means; `Terminal::paint` makes a colour of it.
enum class Tone : std::uint8_t { plain, good, bad, warning, busy, faint, strong };

/// Where text is going.
struct Terminal {
  std::optional<std::size_t> columns;  ///< None for a pipe or a file, where nothing is ever cut.
  std::size_t rows = 24;
  bool colour = false;

  static Terminal of(int descriptor);

  std::string paint(Tone tone, std::string_view text) const;
};

/// The lines of a message, each made `printable`.
std::vector<std::string> lines_of(std::string_view message);

// These take text that is `printable`.

/// The columns that it takes up: two for a Chinese character, none for a combining accent.
std::size_t display_width(std::string_view text);

/// At most `width` columns, ending in "…" if something was left out.
std::string cut_to(std::string_view text, std::size_t width);

/// At least `width` columns.
std::string padded(std::string_view text, std::size_t width);

/// Broken between words so that it fits, given that it starts in column `indent`, where the further lines start too.
std::string wrapped(std::string_view text, std::size_t indent, std::optional<std::size_t> columns);

}  // namespace schedulerd::ctl
