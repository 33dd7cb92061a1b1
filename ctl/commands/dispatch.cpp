#include "ctl/commands/dispatch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/base/text.hpp"
#include "ctl/commands/help.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

void check_operands(const Operands& expected, const std::vector<std::string>& given) {
  if (given.size() < expected.least) misuse("an argument is missing");
  if (given.size() > expected.most) {
    misuse("unexpected argument " + in_quotes(given[expected.most]),
           expected.then_words ? "put \"--\" before the program, and quotes around a text with blanks" : "");
  }
}

int run_entry(const CommandEntry& entry, const std::vector<std::string>& line) {
  const Command command = entry.command();
  try {
    const Arguments arguments = parse_arguments(command, line);
    Invocation invocation{arguments, Client{arguments.text("--socket")}, arguments.flag("--json"),
                          Terminal::of(STDOUT_FILENO)};
    if (arguments.flag("--help")) {
      print(help_for(entry, invocation.terminal));
      return exit_ok;
    }
    check_operands(command.operands, arguments.operands);
    return command.run(invocation);
  } catch (Failure& failure) {
    if (failure.status == exit_usage) {
      failure.error = {fmt::format("{}\nusage: {}\n\"schedctl help {}\" says more", failure.error.text(),
                                   usage_of(entry, command), entry.name)};
    }
    throw;
  }
}

/// For a line that has only options.
int run_without_command(const std::vector<std::string>& line) {
  Command program{.options = common_options()};
  program.options.push_back({"--version"});
  const Arguments arguments = parse_arguments(program, line);
  if (arguments.flag("--version")) {
    print_line("schedctl " SCHEDULERD_VERSION);
  } else if (arguments.flag("--help")) {
    print(help_overview(Terminal::of(STDOUT_FILENO)));
  } else {
    std::fputs(help_overview(Terminal::of(STDERR_FILENO)).c_str(), stderr);
    return exit_usage;
  }
  return exit_ok;
}

int run_line(std::vector<std::string> line) {
  const std::size_t position = position_of_command(line);
  if (position == line.size()) return run_without_command(line);
  const CommandEntry& entry = command_named(line[position]);
  line.erase(line.begin() + position);
  return run_entry(entry, line);
}

}  // namespace

std::size_t position_of_command(std::span<const std::string> line) {
  std::size_t position = 0;
  while (position < line.size() && line[position].starts_with('-')) position += line[position] == "--socket" ? 2 : 1;
  return std::min(position, line.size());
}

int dispatch(std::vector<std::string> line) {
  try {
    const int status = run_line(std::move(line));
    flush_output();
    return status;
  } catch (const Failure& failure) {
    complain("schedctl: " + failure.error.text());
    return failure.status;
  } catch (const std::exception& error) {
    complain(fmt::format("schedctl: {}", error.what()));
    return exit_failed;
  }
}

}  // namespace schedulerd::ctl
