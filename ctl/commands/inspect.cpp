#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

int inspect(Invocation& call) {
  const Json::Object parameters{{"job", call.arguments.operands[0]}};
  if (call.json) return call.relay("inspect", parameters);
  const Json job = call.daemon.call("inspect", parameters);
  print(render_inspection(job, read_clocks().wall, call.terminal));
  return exit_ok;
}

}  // namespace

Command inspect_command() {
  return {.usage = "JOB",
          .about =
              "That is its effective definition and source, its schedule in words, its next times, and its recent runs "
              "with their durations.",
          .examples = {"schedctl inspect backup"},
          .operands = {1, 1, Operands::Kind::jobs},
          .run = inspect};
}

}  // namespace schedulerd::ctl
