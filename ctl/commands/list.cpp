#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <unistd.h>
#include <thread>

#include "common/base/text.hpp"
#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

Json::Object list_parameters(const Invocation& call) {
  return call.selection({{"failed", call.arguments.flag("--failed")}});
}

std::string_view advice_for_empty_list(const Arguments& arguments) {
  if (arguments.flag("--failed")) return "No job is failing.\n";
  if (!arguments.operands.empty() || arguments.has("--tag")) return "No job matches.\n";
  return "No jobs yet. Save a job file in jobs.d, or add one now:\n"
         "  schedctl add hello --fixed-rate 1m -- echo hello\n";
}

std::string render_list(Invocation& call, std::size_t most_rows = SIZE_MAX) {
  JobTable jobs{read_clocks().wall};
  call.daemon.call_for_each("list", list_parameters(call), [&](const Json& summary) { jobs.add(summary); });
  const Table& table = jobs.table();
  if (table.size() == 0) return std::string{advice_for_empty_list(call.arguments)};
  std::string text = table.render(call.terminal, most_rows);
  if (table.size() > most_rows) text += fmt::format("… and {} more\n", table.size() - most_rows);
  return text;
}

/// Draws over the last screen, since clearing it first would flicker.
std::string render_screen(Invocation& call) {
  call.terminal = Terminal::of(STDOUT_FILENO);
  const std::string text = render_list(call, std::max<std::size_t>(call.terminal.rows, 6) - 5);
  const std::string title = call.terminal.paint(Tone::faint, Zone{}.format(read_clocks().wall) + "  Ctrl-C ends this");
  return "\x1b[H\x1b[K" + absl::StrReplaceAll(title + "\n\n" + text, {{"\n", "\n\x1b[K"}}) + "\x1b[J";
}

std::string render_frame(Invocation& call) {
  if (call.json) return fmt::format("{}\n", call.daemon.call_for_text("list", list_parameters(call)));
  return call.terminal.columns ? render_screen(call) : render_list(call) + "\n";
}

void watch_list(Invocation& call) {
  std::string shown;
  while (true) {
    const Uptime start = read_clocks().uptime;
    if (std::string frame = render_frame(call); frame != shown) {
      print(frame);
      flush_output();
      shown = std::move(frame);
    }
    // A list that takes long to fetch is fetched less often, so that watching never keeps the daemon busy.
    std::this_thread::sleep_for(std::max<Duration>(1s, (read_clocks().uptime - start) * 5));
  }
}

int list(Invocation& call) {
  if (call.arguments.flag("--watch")) {
    call.daemon.across_restarts([&] { watch_list(call); }, complain_of_lost_daemon);
  } else if (call.json) {
    return call.relay("list", list_parameters(call));
  } else {
    print(render_list(call));
  }
  return exit_ok;
}

}  // namespace

Command list_command() {
  return {.usage = "[JOB...] [--failed] [--watch]",
          .about = "JOB is a name or a glob.",
          .examples = {"schedctl list", "schedctl list 'backup-*' --watch"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option,
                      {"--failed", "", "Only the jobs whose last run failed"},
                      {"--watch,-w", "", "Keep the list up to date"}},
          .run = list};
}

}  // namespace schedulerd::ctl
