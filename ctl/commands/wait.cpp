#include "common/base/text.hpp"
#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

int wait_for_runs(Invocation& call) {
  Json::Array runs;
  for (const std::string& operand : call.arguments.operands) {
    const std::optional<std::int64_t> run = whole_number(operand);
    if (!run) misuse(in_quotes(operand) + " is not the number of a run", "\"schedctl history\" shows the numbers");
    runs.emplace_back(*run);
  }
  if (runs.size() == 1) return await_run(call, runs[0].integer());

  const Json records = final_records(call, runs);
  RecordTable table{RecordTable::Style{}};
  for (const Json& record : records.items()) table.add(record_from(record));
  call.json ? call.print_json(records) : print(table.table().render(call.terminal));
  return status_of_runs(records);
}

}  // namespace

Command wait_command() {
  return {.usage = "RUN...",
          .about =
              "For one run, prints its output and exits with its status. For several, prints how each ended and exits "
              "with the status of the first that did not succeed.",
          .examples = {"schedctl wait 42"},
          .operands = {1, any_number},
          .run = wait_for_runs};
}

}  // namespace schedulerd::ctl
