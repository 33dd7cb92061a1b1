#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <algorithm>

#include "ctl/commands/help.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/table.hpp"

namespace schedulerd::ctl {
namespace {

std::string help_section(std::string_view title, std::string_view body, const Terminal& terminal) {
  return fmt::format("\n{}\n{}", terminal.paint(Tone::strong, title), body);
}

std::string help_for_options(const std::vector<Option>& options, const Terminal& terminal) {
  std::vector<std::string_view> groups;
  for (const Option& option : options) {
    if (std::find(groups.begin(), groups.end(), option.group) == groups.end()) groups.push_back(option.group);
  }
  std::string text;
  for (const std::string_view group : groups) {
    Facts facts;
    for (const Option& option : options) {
      if (option.group != group) continue;
      const std::string names = absl::StrReplaceAll(std::string{option.names}, {{",", ", "}});
      facts.add(option.value.empty() ? names : fmt::format("{} {}", names, option.value),
                fmt::format("{}{}", option.help, option.repeats ? " (repeatable)" : ""));
    }
    text += help_section(group, facts.render(terminal, 2), terminal);
  }
  return text;
}

int show_help(Invocation& call) {
  const std::optional<std::string> name = call.arguments.operand(0);
  print(name ? help_for(command_named(*name), call.terminal) : help_overview(call.terminal));
  return exit_ok;
}

}  // namespace

std::string usage_of(const CommandEntry& entry, const Command& command) {
  return fmt::format("schedctl {}{}{}", entry.name, command.usage.empty() ? "" : " ", command.usage);
}

std::string help_overview(const Terminal& terminal) {
  std::string text = "usage: schedctl [--socket PATH] [--json] COMMAND [ARGUMENT...]\n";
  std::string_view group;
  for (const CommandEntry& entry : all_commands()) {
    if (entry.group.empty()) continue;
    if (std::exchange(group, entry.group) != entry.group) text += help_section(group, "", terminal);
    text += fmt::format("  {:12}{}\n", entry.name, wrapped(entry.summary, 14, terminal.columns));
  }
  return text + help_for_options(common_options(), terminal) +
         help_section("Example", "  schedctl add backup --cron '30 2 * * *' -- /usr/local/bin/backup\n", terminal) +
         "\nExit status: 0 done, 1 refused or failed, 2 wrong usage, 3 no daemon.\n";
}

std::string help_for(const CommandEntry& entry, const Terminal& terminal) {
  const Command command = entry.command();
  const std::string about = fmt::format("{}.{}{}", entry.summary, command.about.empty() ? "" : " ", command.about);
  std::string examples;
  for (const std::string_view example : command.examples) examples += fmt::format("  {}\n", example);
  return fmt::format("usage: {}\n\n{}\n{}{}", wrapped(usage_of(entry, command), 7, terminal.columns),
                     wrapped(about, 0, terminal.columns), help_for_options(command.options, terminal),
                     help_section(command.examples.size() > 1 ? "Examples" : "Example", examples, terminal));
}

Command help_command() {
  return {.usage = "[COMMAND]",
          .examples = {"schedctl help add"},
          .operands = {0, 1, Operands::Kind::commands},
          .run = show_help};
}

}  // namespace schedulerd::ctl
