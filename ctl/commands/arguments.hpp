#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ctl/commands/command.hpp"

namespace schedulerd::ctl {

/// A command line, taken apart. Every text is as it was typed.
struct Arguments {
  std::vector<std::string> operands;
  std::vector<std::string> words;                                ///< Of the program after `--`.
  std::map<std::string_view, std::vector<std::string>> options;  ///< A flag has the value "true" or "false".

  bool has(std::string_view option) const { return options.contains(option); }
  bool flag(std::string_view option) const { return text(option) == "true"; }
  std::optional<std::string> text(std::string_view option) const;
  std::span<const std::string> texts(std::string_view option) const;
  std::optional<std::string> operand(std::size_t position) const;

  // These throw a `Failure` of usage.
  std::string required(std::string_view option) const;
  std::optional<std::int64_t> count(std::string_view option) const;
  void allow_one_of(std::string_view option, std::string_view other) const;
};

/// `line` is without the names of the program and the command. Throws a `Failure` of usage.
Arguments parse_arguments(const Command& command, std::span<const std::string> line);

[[noreturn]] void misuse(std::string message, std::string remedy = {});

/// Nothing unless it is all digits, as the number of a run is and the name of a job never is.
std::optional<std::int64_t> whole_number(std::string_view text);

}  // namespace schedulerd::ctl
