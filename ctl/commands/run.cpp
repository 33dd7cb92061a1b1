#include <fmt/core.h>

#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

int run_now(Invocation& call) {
  const Json answer =
      call.daemon.call("run", {{"job", call.arguments.operands[0]}, {"force", call.arguments.flag("--force")}});
  const Record record = record_from(answer);
  if (call.arguments.flag("--wait")) return await_run(call, record.key.id);
  if (call.json) {
    call.print_json(answer);
  } else if (is_open(record.outcome)) {
    call.say(
        fmt::format("{} is {}; see \"schedctl logs {} --follow\"", run_title(record), describe(record), record.key.id));
  }
  return status_of_run(record);
}

}  // namespace

Command run_command() {
  return {.usage = "JOB [--wait] [--force]",
          .about = "It runs in its real environment, even if it is paused.",
          .examples = {"schedctl run backup --wait"},
          .operands = {1, 1, Operands::Kind::jobs},
          .options = {wait_option, {"--force", "", "Even if the last run still lives or the pool is full"}},
          .run = run_now};
}

}  // namespace schedulerd::ctl
