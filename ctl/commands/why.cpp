#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

int why(Invocation& call) {
  const Json::Object parameters{{"job", call.arguments.operands[0]}, {"time", call.arguments.operand(1)}};
  if (call.json) return call.relay("why", parameters);
  const Json answer = call.daemon.call("why", parameters);
  call.say(answer["text"].text());
  RecordTable records{{.now = read_clocks().wall, .names_job = false}};
  for (const Json& record : answer["records"].items()) records.add(record_from(record));
  if (records.table().size() > 0) print("\n" + records.table().render(call.terminal));
  return exit_ok;
}

}  // namespace

Command why_command() {
  return {.usage = "JOB [TIME]",
          .about = "The answer comes from the record. Without TIME, it is about the latest due time.",
          .examples = {"schedctl why backup 02:30", "schedctl why backup '2027-03-01 02:30'"},
          .operands = {1, 2, Operands::Kind::jobs},
          .run = why};
}

}  // namespace schedulerd::ctl
