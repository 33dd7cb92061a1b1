#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace schedulerd::ctl {

struct Invocation;

struct Option {
  std::string_view names;  ///< "--limit", or "--limit,-n". It is known by the first.
  std::string_view value;  ///< What stands for its value in the help; empty for a flag.
  std::string_view help;
  bool repeats = false;
  std::string_view group = "Options";

  std::string_view name() const { return names.substr(0, names.find(',')); }
};

constexpr std::size_t any_number = SIZE_MAX;

/// The arguments that are not options.
struct Operands {
  enum class Kind : std::uint8_t { other, jobs, files, commands };
  std::size_t least = 0;
  std::size_t most = 0;
  Kind kind = Kind::other;  ///< What the shell completes them with.
  bool then_words = false;  ///< What follows `--` is a program to run, not more operands.
};

/// All that the parser, the help and the shells' completion know of a command.
struct Command {
  std::string_view usage;  ///< What follows its name.
  std::string_view about;  ///< More than the summary says; may be empty.
  std::vector<std::string_view> examples;
  Operands operands;
  std::vector<Option> options;
  int (*run)(Invocation&) = nullptr;  ///< Gives the exit status, or throws `Failure`.

  /// The option that has this among its names, if it takes a value; else null.
  const Option* option_with_value(std::string_view name) const;
};

struct CommandEntry {
  std::string_view group;  ///< Empty for one that the help leaves out.
  std::string_view name;
  std::string_view summary;
  Command (*define)();

  /// Its own definition, and the options that every command has.
  Command command() const;
};

std::span<const CommandEntry> all_commands();

/// Null if there is none of that name.
const CommandEntry* find_command(std::string_view name);

/// The same, but throws a `Failure` that suggests one.
const CommandEntry& command_named(std::string_view name);

std::vector<Option> common_options();

// Each is in the file of its name.
Command list_command();
Command inspect_command();
Command history_command();
Command logs_command();
Command why_command();
Command timeline_command();
Command status_command();
Command events_command();
Command run_command();
Command submit_command();
Command wait_command();
Command kill_command();
Command add_command();
Command remove_command();
Command pause_command();
Command resume_command();
Command reschedule_command();
Command reload_command();
Command check_command();
Command next_command();
Command simulate_command();
Command import_command();
Command export_command();
Command metrics_command();
Command ping_command();
Command help_command();
Command complete_command();

}  // namespace schedulerd::ctl
