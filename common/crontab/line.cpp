#include "common/crontab/line.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<CrontabVariable> as_variable(std::string_view text) {
  Scanner scanner{text};
  const std::string_view name = scanner.take_while([](char c) { return c != '=' && c != ' ' && c != '\t'; });
  scanner.blanks();
  if (unquoted(name).empty() || !scanner.take('=')) return std::nullopt;
  return CrontabVariable{unquoted(name), unquoted(Scanner::trimmed(scanner.rest()))};
}

/// The first bare `%` ends the command, and each later one is a newline of its input.
void split_at_percent(std::string_view text, CrontabEntry& entry) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string& part = entry.has_bare_percent ? entry.input : entry.command;
    const std::string_view pair = text.substr(at, 2);
    // Only in the command does one backslash escape another.
    if (pair == R"(\%)" || (pair == R"(\\)" && !entry.has_bare_percent)) {
      part += text[++at];
    } else if (text[at] != '%') {
      part += text[at];
    } else if (std::exchange(entry.has_bare_percent, true)) {
      part += '\n';
    }
  }
  if (!entry.input.empty() && entry.input.back() != '\n') entry.input += '\n';
}

Result<CrontabLine> parse_entry(std::string_view text, bool has_user_field) {
  Scanner scanner{text};
  const auto next_word = [&scanner] {
    const std::string_view word = scanner.word();
    scanner.blanks();
    return word;
  };
  scanner.take('-');  // Asks cronie not to log the run.
  CrontabEntry entry{.schedule = std::string{next_word()}};
  for (int field = 1; field < 5 && !entry.schedule.starts_with('@'); ++field) (entry.schedule += ' ') += next_word();
  if (has_user_field) entry.user = next_word();
  entry.mails_only_on_failure = Scanner{scanner.rest()}.word() == "-n";
  if (entry.mails_only_on_failure) next_word();
  split_at_percent(scanner.rest(), entry);

  if (std::ranges::all_of(entry.command, absl::ascii_isspace)) {
    return Error{
        fmt::format("{} has no command", in_quotes(text)),
        fmt::format("write NAME=value, or five time fields{} and a command", has_user_field ? ", a user" : "")};
  }
  if (entry.user.find('/') != std::string_view::npos) {
    return Error{fmt::format("{} is not a user", in_quotes(entry.user)),
                 "leave out --system if the lines have no user field"};
  }
  return entry;
}

}  // namespace

Result<CrontabLine> parse_crontab_line(std::string_view text, bool has_user_field) {
  text = Scanner::trimmed(text);
  if (text.empty()) return CrontabBlank{};
  if (text.starts_with('#')) {
    return CrontabComment{Scanner::trimmed(text.substr(std::min(text.find_first_not_of('#'), text.size())))};
  }
  if (!is_utf8(text) || text.find('\0') != std::string_view::npos) {
    return Error{"the line is not UTF-8 text", "convert the file with iconv, or move the command into a script"};
  }
  if (const auto variable = as_variable(text)) return *variable;
  return parse_entry(text, has_user_field);
}

}  // namespace schedulerd
