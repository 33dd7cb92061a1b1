#include "daemon/runner/environment_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "common/base/file.hpp"
#include "common/base/text.hpp"

namespace schedulerd::runner {
namespace {

constexpr std::size_t max_environment_file = 1 << 20;

/// Removes the first `count` bytes of `text`, or all, and gives them.
std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

bool skip(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && !take(text, prefix.size()).empty();
}

void skip_blanks(std::string_view& text) { take(text, text.find_first_not_of(" \t\r")); }

/// Passes blanks, a comment and the newline. False if the line holds something else.
bool skip_line_end(std::string_view& text) {
  skip_blanks(text);
  if (text.starts_with('#')) take(text, text.find('\n'));
  return text.empty() || skip(text, "\n");
}

Result<std::string> take_quoted(std::string_view& text) {
  const std::string_view quote = take(text, 1);
  std::string value;
  while (!skip(text, quote)) {
    if (text.empty()) return Error{"a quote is not closed"};
    const bool escape =
        text.size() > 1 && text[0] == '\\' && std::string_view{"\"\\$`"}.find(text[1]) != std::string::npos;
    if ((escape && quote == "\"") || text.starts_with("\r\n")) text.remove_prefix(1);
    value += take(text, 1);
  }
  return value;
}

Result<std::string> take_value(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  line = line.substr(0, std::min(line.find(" #"), line.find("\t#")));
  std::string_view bare = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const std::size_t length = bare.size();
  skip_blanks(bare);
  if (bare.starts_with('"') || bare.starts_with('\'')) {
    skip_blanks(text);
    return take_quoted(text);
  }
  text.remove_prefix(length);
  return std::string{bare};
}

Status take_assignment(std::string_view& text, NamedValues& values) {
  if (skip(text, "export ")) skip_blanks(text);
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
  const std::string_view name = take(text, std::ranges::find_if_not(text, in_name) - text.begin());
  skip_blanks(text);
  if (name.empty() || !skip(text, "=")) return Error{"expected NAME=value"};
  auto value = take_value(text);
  if (!value) return value.error();
  if (!skip_line_end(text)) return Error{"text follows the closing quote"};
  values.emplace_back(name, *std::move(value));
  return {};
}

}  // namespace

Result<NamedValues> read_environment_file(const std::string& path) {
  const auto bytes = read_file(path, max_environment_file);
  if (!bytes) return bytes.error();
  if (bytes->find('\0') != std::string::npos) return Error{printable(path) + " is not text; save it as UTF-8"};
  std::string_view rest = *bytes;
  skip(rest, "\xEF\xBB\xBF");
  NamedValues values;
  while (!rest.empty()) {
    if (skip_line_end(rest)) continue;
    const char* start = rest.data();
    if (const Status taken = take_assignment(rest, values); !taken) {
      return taken.error().at(fmt::format("{}, line {}", printable(path), 1 + std::count(bytes->data(), start, '\n')));
    }
  }
  return values;
}

}  // namespace schedulerd::runner
