#include <fmt/core.h>

#include "ctl/commands/invocation.hpp"
#include "ctl/commands/progress.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

Json end_runs(Invocation& call) {
  Progress progress{"waiting for the processes to end"};
  return call.daemon.call("kill", {call.job_or_run()}, {.while_idle = [&] { progress.tick(); }});
}

int kill_runs(Invocation& call) {
  const Json records = end_runs(call);
  if (call.json) {
    call.print_json(records);
    return exit_ok;
  }
  for (const Json& item : records.items()) {
    const Record record = record_from(item);
    call.say(fmt::format("{}: {}", run_title(record), describe(record)));
  }
  return exit_ok;
}

}  // namespace

Command kill_command() {
  return {.usage = "JOB|RUN",
          .about = "Its processes get TERM, and KILL once the job's killGrace has passed. The schedule goes on.",
          .examples = {"schedctl kill backup", "schedctl kill 42"},
          .operands = {1, 1, Operands::Kind::jobs},
          .run = kill_runs};
}

}  // namespace schedulerd::ctl
