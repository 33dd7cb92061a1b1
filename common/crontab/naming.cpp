#include "common/crontab/naming.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_program_bytes = 40;

/// Commands that only decide whether, when or where the real one runs.
constexpr auto preludes = std::to_array<std::string_view>(
    {"[", "[[", "test", "command", "which", "type", "cd", "sleep", "export", "umask", "source", "."});

/// Words that stand before the one which says what is run.
constexpr auto lead_ins = std::to_array<std::string_view>(
    {"if",   "then",      "else", "exec", "env",  "nice", "ionice", "nohup",   "flock", "timeout", "chronic",
     "sudo", "run-parts", "sh",   "bash", "perl", "php",  "python", "python3", "ruby",  "node"});

/// The last part of a path, less the shell's punctuation around it.
std::string_view file_name_of(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of("(\"'"), word.size()));
  word = word.substr(0, word.find_first_of("<>)\"'"));
  return word.substr(word.rfind('/') + 1);
}

/// The program of a simple command, or "" if it is not the point of the line.
std::string_view program_of(std::string_view command) {
  const auto is_in = [](const auto& list, std::string_view word) {
    return std::ranges::find(list, word) != list.end();
  };
  for (Scanner scanner{Scanner::trimmed(command)}; !scanner.done(); scanner.blanks()) {
    const std::string_view word = scanner.word();
    const std::string_view name = file_name_of(word);
    if (is_in(preludes, name) || word.starts_with('>')) break;
    const bool is_argument = word.find('=') != std::string_view::npos || name.ends_with(".lock") || name.empty() ||
                             absl::ascii_isdigit(word.front()) || absl::ascii_ispunct(name.front());
    if (!is_argument && !is_in(lead_ins, name)) return name;
  }
  return "";
}

/// Letters of any script do; the blocks of Unicode that hold blanks and invisible marks do not.
bool belongs_in_name(std::string_view character) {
  if (character.size() == 1) return absl::ascii_isalnum(character.front()) || character == "_" || character == ".";
  constexpr auto blocks = std::to_array<std::string_view>({"\xC2", "\xE1\x9A", "\xE2", "\xE3\x80", "\xEF\xBB"});
  return std::ranges::none_of(blocks, [character](std::string_view block) { return character.starts_with(block); });
}

std::string readable_name(std::string_view command) {
  std::string_view program;
  for (Scanner scanner{command}; program.empty() && !scanner.done();) {
    const auto separates = [](char c) { return c == ';' || c == '&' || c == '|'; };
    program = program_of(scanner.take_while(std::not_fn(separates)));
    scanner.take_while(separates);
  }
  if (program.ends_with(".sh") || program.ends_with(".py")) program.remove_suffix(3);

  std::string name;
  while (!program.empty() && name.size() < max_program_bytes) {
    const std::string_view character = program.substr(0, std::max<std::size_t>(utf8_length(program), 1));
    if (belongs_in_name(character)) {
      name += character;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
    program.remove_prefix(character.size());
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "cron" : name;
}

}  // namespace

std::string CrontabNames::name_for(const CrontabEntry& entry, std::string_view user) {
  const std::uint64_t digest =
      stable_hash(fmt::format("{}\n{}\n{}\n{}", entry.schedule, user, entry.command, entry.input));
  std::string name = fmt::format("{}-{:04x}", readable_name(entry.command), digest & 0xFFFF);
  while (true) {
    const int use = ++uses_[name];
    if (use == 1) return name;
    name += fmt::format("-{}", use);
  }
}

}  // namespace schedulerd
