#include "ctl/render/terminal.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "common/base/text.hpp"

namespace schedulerd::ctl {
namespace {

std::string_view first_character(std::string_view text) {
  return text.substr(0, std::max<std::size_t>(1, utf8_length(text)));
}

std::size_t character_width(std::string_view character) {
  if (character.size() == 1) return 1;
  // Our text is UTF-8 whatever the user's locale is. Loading this one takes time, so plain ASCII never does.
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(utf8);
  wchar_t point = 0;
  std::mbstate_t state{};
  std::mbrtowc(&point, character.data(), character.size(), &state);
  const int width = ::wcwidth(point);
  ::uselocale(previous);
  return width < 0 ? 1 : width;
}

/// With the blanks before it. Chinese has none, so a word also ends after any wide character.
std::string_view first_word(std::string_view text) {
  std::size_t end = std::min(text.size(), text.find_first_not_of(' '));
  while (end < text.size() && text[end] != ' ') {
    const std::string_view character = first_character(text.substr(end));
    end += character.size();
    if (character_width(character) > 1) break;
  }
  return text.substr(0, end);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Terminal Terminal::of(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  return {.columns = size.ws_col > 0 ? size.ws_col : 80U,
          .rows = size.ws_row > 0 ? size.ws_row : 24U,
          .colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string Terminal::paint(Tone tone, std::string_view text) const {
  constexpr std::array codes{"", "32", "1;31", "33", "36", "2", "1"};
  if (!colour || tone == Tone::plain || text.empty()) return std::string{text};
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::vector<std::string> lines_of(std::string_view message) {
  std::vector<std::string> lines = absl::StrSplit(std::string{message}, '\n', absl::SkipEmpty());
  for (std::string& line : lines) line = printable(line);
  return lines;
}

std::size_t display_width(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; })) return text.size();
  std::size_t width = 0;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    width += character_width(character);
    text.remove_prefix(character.size());
  }
  return width;
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string{text};
  if (width == 0) return "";
  std::size_t end = 0;
  for (std::size_t used = 0;;) {
    const std::string_view character = first_character(text.substr(end));
    used += character_width(character);
    if (used >= width) return std::string{text.substr(0, end)} + "…";
    end += character.size();
  }
}

std::string padded(std::string_view text, std::size_t width) {
  return std::string{text}.append(width - std::min(width, display_width(text)), ' ');
}

std::string wrapped(std::string_view text, std::size_t indent, std::optional<std::size_t> columns) {
  if (!columns || indent + display_width(text) <= *columns) return std::string{text};
  std::string lines;
  std::size_t column = indent;
  while (!text.empty()) {
    std::string_view word = first_word(text);
    text.remove_prefix(word.size());
    if (column > indent && column + display_width(word) > *columns) {
      lines.append("\n").append(indent, ' ');
      column = indent;
      word.remove_prefix(std::min(word.size(), word.find_first_not_of(' ')));
    }
    lines += word;
    column += display_width(word);
  }
  return lines;
}

}  // namespace schedulerd::ctl
