#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

int reschedule(Invocation& call) {
  const Arguments& arguments = call.arguments;
  arguments.allow_one_of("--at", "--in");
  if (!arguments.has("--at") && !arguments.has("--in")) misuse("--at or --in is missing");
  const Json::Object parameters{
      {"job", arguments.operands[0]}, {"at", arguments.text("--at")}, {"in", arguments.text("--in")}};
  if (call.json) return call.relay("reschedule", parameters);
  call.say(describe_prospect(call.daemon.call("reschedule", parameters)));
  return exit_ok;
}

}  // namespace

Command reschedule_command() {
  return {.usage = "JOB --at TIME|--in DURATION",
          .about = "A job may do this to itself, to work out its own schedule.",
          .examples = {"schedctl reschedule backup --at 04:00", "schedctl reschedule \"$SCHEDULERD_JOB\" --in 10m"},
          .operands = {1, 1, Operands::Kind::jobs},
          .options = {{"--at", "TIME", "To this time"}, {"--in", "DURATION", "To this long from now"}},
          .run = reschedule};
}

}  // namespace schedulerd::ctl
