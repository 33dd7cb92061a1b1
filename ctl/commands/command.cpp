#include "ctl/commands/command.hpp"

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "ctl/client/failure.hpp"

namespace schedulerd::ctl {
namespace {

constexpr auto command_table = std::to_array<CommandEntry>({
    {"See", "list", "Show the jobs, their state, and their next and last runs", list_command},
    {"See", "inspect", "Show all about one job", inspect_command},
    {"See", "history", "Show past runs, newest first", history_command},
    {"See", "logs", "Print the output of a run", logs_command},
    {"See", "why", "Explain why a job did or did not run", why_command},
    {"See", "timeline", "Draw past and coming runs", timeline_command},
    {"See", "status", "Show the daemon and every problem", status_command},
    {"See", "events", "Print what happens, as it happens", events_command},
    {"Run", "run", "Run a job now", run_command},
    {"Run", "submit", "Run a command once, now or later", submit_command},
    {"Run", "wait", "Wait for runs to end", wait_command},
    {"Run", "kill", "End a run, or cancel one that waits", kill_command},
    {"Change", "add", "Add a job", add_command},
    {"Change", "remove", "Remove added jobs", remove_command},
    {"Change", "pause", "Keep jobs from running", pause_command},
    {"Change", "resume", "Let paused jobs run again", resume_command},
    {"Change", "reschedule", "Move a job's next due time, once", reschedule_command},
    {"Change", "reload", "Read the job files and the settings again", reload_command},
    {"Without a daemon", "check", "Look for errors in job files and settings", check_command},
    {"Without a daemon", "next", "Put a cron expression in words and show its next times", next_command},
    {"Without a daemon", "simulate", "Try job files on a virtual clock", simulate_command},
    {"Without a daemon", "import", "Turn crontabs into a job file", import_command},
    {"Other", "export", "Print jobs as a job file", export_command},
    {"Other", "metrics", "Print metrics for Prometheus", metrics_command},
    {"Other", "ping", "Ask whether the daemon answers", ping_command},
    {"Other", "help", "Show the options and examples of a command", help_command},
    {"", "complete", "Print what may follow, for the shell's completion", complete_command},
});

/// What other tools call our commands.
constexpr auto command_synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({{"ls", "list"},
                                                                                                {"jobs", "list"},
                                                                                                {"show", "inspect"},
                                                                                                {"describe", "inspect"},
                                                                                                {"rm", "remove"},
                                                                                                {"delete", "remove"},
                                                                                                {"create", "add"},
                                                                                                {"start", "run"},
                                                                                                {"trigger", "run"},
                                                                                                {"stop", "kill"},
                                                                                                {"cancel", "kill"},
                                                                                                {"disable", "pause"},
                                                                                                {"enable", "resume"},
                                                                                                {"unpause", "resume"},
                                                                                                {"validate", "check"},
                                                                                                {"tail", "logs"}});

}  // namespace

std::vector<Option> common_options() {
  constexpr std::string_view group = "For every command";
  return {{.names = "--socket",
           .value = "PATH",
           .help = "The daemon's socket; SCHEDULERD_SOCKET sets it too",
           .group = group},
          {.names = "--json", .help = "Print JSON, with times in UTC", .group = group},
          {.names = "--help,-h", .help = "Show the help", .group = group}};
}

const Option* Command::option_with_value(std::string_view name) const {
  for (const Option& option : options) {
    const std::string_view second_name = option.names.substr(option.names.find(',') + 1);
    if (!option.value.empty() && (name == option.name() || name == second_name)) return &option;
  }
  return nullptr;
}

Command CommandEntry::command() const {
  Command command = define();
  for (const Option& option : common_options()) command.options.push_back(option);
  return command;
}

std::span<const CommandEntry> all_commands() { return command_table; }

const CommandEntry* find_command(std::string_view name) {
  const auto* entry =
      std::find_if(command_table.begin(), command_table.end(), [&](const CommandEntry& e) { return e.name == name; });
  return entry != command_table.end() ? entry : nullptr;
}

const CommandEntry& command_named(std::string_view name) {
  if (const CommandEntry* entry = find_command(name)) return *entry;
  std::vector<std::string_view> names;
  for (const CommandEntry& entry : command_table) {
    if (!entry.group.empty()) names.push_back(entry.name);
  }
  std::string remedy = did_you_mean(name, names);
  for (const auto& [theirs, ours] : command_synonyms) {
    if (name == theirs) remedy = "did you mean " + in_quotes(ours) + "?";
  }
  throw Failure{{"unknown command " + in_quotes(name), remedy.empty() ? "\"schedctl help\" lists them" : remedy},
                exit_usage};
}

}  // namespace schedulerd::ctl
