#include <fmt/core.h>

#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

int logs(Invocation& call) {
  const Json::Object place{call.job_or_run(), {"attempt", call.arguments.count("--attempt")}};
  std::string kept;
  bool silent = true;
  const OutputSink sink = [&](std::string_view bytes) {
    silent = false;
    if (!call.json) return print(bytes);
    kept += bytes;
  };

  const Meanwhile copy{[&](const Json& output) { sink(output_in(output)); }};
  Json record = call.arguments.flag("--follow") ? follow_run(call, place, sink) : call.daemon.call("logs", place, copy);

  if (call.json) {
    call.print_json(record.add("output", Json::from_bytes(kept)));
  } else if (silent && call.terminal.columns) {
    const Record run = record_from(record);
    complain(fmt::format("no output from {} ({})", run_title(run), describe(run)));
  }
  return exit_ok;
}

}  // namespace

Command logs_command() {
  return {
      .usage = "JOB|RUN [--follow]",
      .about = "The bytes come as they were written, stdout and stderr in order. For a job, that is its latest run.",
      .examples = {"schedctl logs backup", "schedctl logs 42 --follow"},
      .operands = {1, 1, Operands::Kind::jobs},
      .options = {{"--follow,-f", "", "Go on printing until the run ends"},
                  {"--attempt", "N", "This attempt instead of the last"}},
      .run = logs};
}

}  // namespace schedulerd::ctl
