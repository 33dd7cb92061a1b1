#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

int history(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const Json::Object parameters{{"job", arguments.operand(0)},
                                {"failed", arguments.flag("--failed")},
                                {"since", arguments.text("--since")},
                                {"limit", arguments.count("--limit")}};
  if (call.json) return call.relay("history", parameters);
  RecordTable records{{.now = read_clocks().wall}};
  call.daemon.call_for_each("history", parameters, [&](const Json& record) { records.add(record_from(record)); });
  if (records.table().size() > 0) {
    records.table().render_to(print, call.terminal);
  } else if (arguments.flag("--failed") || arguments.has("--since")) {
    call.say("No run matches.");
  } else {
    call.say(R"(No runs yet. "schedctl list" shows what is due, and "schedctl run JOB" runs a job now.)");
  }
  return exit_ok;
}

}  // namespace

Command history_command() {
  return {.usage = "[JOB] [--failed] [--since TIME] [--limit N]",
          .about = "Due times that did not run are there too, with the reason.",
          .examples = {"schedctl history backup", "schedctl history --failed --since 2d"},
          .operands = {0, 1, Operands::Kind::jobs},
          .options = {{"--failed", "", "Only failures"},
                      {"--since", "TIME", "Only since then: 2027-03-01, 02:30, or 2h for two hours ago"},
                      {"--limit,-n", "N", "At most this many; 20 by default, 0 for all"}},
          .run = history};
}

}  // namespace schedulerd::ctl
