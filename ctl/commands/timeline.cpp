#include "ctl/render/timeline.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int timeline(Invocation& call) {
  const Json::Object parameters = call.selection({{"from", call.arguments.text("--from")},
                                                  {"for", call.arguments.text("--for")},
                                                  {"columns", timeline_columns(call.terminal)}});
  if (call.json) return call.relay("timeline", parameters);
  const Json picture = call.daemon.call("timeline", parameters);
  if (picture["rows"].items().empty()) {
    call.say(R"(No jobs to draw. "schedctl help add" shows how to add one.)");
  } else {
    print(render_timeline(picture, Zone{}, call.terminal));
  }
  return exit_ok;
}

}  // namespace

Command timeline_command() {
  return {.usage = "[JOB...] [--from TIME] [--for DURATION]",
          .about = "Each job has a row, and the last row shows where many start at once.",
          .examples = {"schedctl timeline", "schedctl timeline --tag nightly --from 7d --for 8d"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option,
                      {"--from", "TIME", "The left edge; by default now is in the middle"},
                      {"--for", "DURATION", "The width; a day by default"}},
          .run = timeline};
}

}  // namespace schedulerd::ctl
