#include <filesystem>

#include "ctl/commands/batch.hpp"
#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/commands/job_options.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

Json task_from(const Arguments& arguments) {
  Json task = fields_from(arguments);
  for (const std::string field : {"name", "in", "key"}) {
    if (const auto value = arguments.text("--" + field)) task.add(field, Json::from_bytes(*value));
  }
  if (task["workingDirectory"].is_null())
    task.add("workingDirectory", Json::from_bytes(std::filesystem::current_path().native()));
  return task;
}

int submit(Invocation& call) {
  call.arguments.allow_one_of("--in", "--at");
  call.arguments.allow_one_of("--batch", "--key");
  const Json task = task_from(call.arguments);
  if (call.arguments.flag("--batch")) return submit_batch(call, task);

  require_action(task);
  const Json answer = call.daemon.call("submit", {{"task", task}});
  const Record record = record_from(answer);
  if (call.arguments.flag("--wait")) return await_run(call, record.key.id);
  call.json ? call.print_json(answer) : print_line(std::to_string(record.key.id));
  return status_of_run(record);
}

}  // namespace

Command submit_command() {
  return {
      .usage = "[--in DURATION|--at TIME] [--key KEY] [--wait] [OPTION...] -- PROGRAM [ARGUMENT...]",
      .about =
          "It runs in this directory, by default in the pool \"submit\", and survives a restart. Prints the run's "
          "number.",
      .examples = {"schedctl submit --in 10m -- ./deploy --prod", "schedctl submit --batch --pool push < tasks.jsonl"},
      .operands = {.then_words = true},
      .options = with_field_options(
          {{"--in", "DURATION", "After this long"},
           {"--key", "KEY", "While a run with this key waits or lives, print its number instead"},
           {"--name", "NAME", "What the history calls it; \"submit\" by default"},
           wait_option,
           {"--batch", "", "Read a job object a line from stdin; the other options are their defaults"}},
          Purpose::task),
      .run = submit};
}

}  // namespace schedulerd::ctl
