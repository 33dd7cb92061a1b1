#include "ctl/commands/follow.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "common/base/text.hpp"
#include "ctl/commands/progress.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {

Json follow_run(Invocation& call, Json::Object place, const OutputSink& sink) {
  Progress progress{"waiting for the run to end; Ctrl-C leaves it alone"};
  const auto on_output = [&](const Json& output) {
    place = {{"run", output["run"]}, {"attempt", output["attempt"]}, {"offset", output["next"]}};
    const std::string bytes = output_in(output);
    progress.make_way(bytes);
    sink(bytes);
    flush_output();
  };
  Json record;
  const auto read_on = [&] {
    Json::Object parameters = place;
    parameters.emplace_back("follow", true);
    record = call.daemon.call("logs", parameters, {on_output, [&] { progress.tick(); }});
  };
  call.daemon.across_restarts(read_on, [&] {
    progress.make_way();
    complain_of_lost_daemon();
  });
  return record;
}

std::string output_in(const Json& notification) {
  return Json{Json::Object{{"base64", notification["base64"]}}}.if_bytes().value_or("");
}

int await_run(Invocation& call, std::int64_t run) {
  const auto to_stderr = [](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); };
  const Json record = follow_run(call, {{"run", run}, {"anyNode", true}}, call.json ? OutputSink{to_stderr} : print);
  if (call.json) call.print_json(record);
  return status_of_run(record_from(record));
}

Json final_records(Invocation& call, const Json::Array& runs) {
  Progress progress{"waiting for " + counted(runs.size(), "run")};
  Json records;
  call.daemon.across_restarts(
      [&] {
        records = call.daemon.call("wait", {{"runs", runs}}, {.while_idle = [&] { progress.tick(); }});
      },
      [&] {
        progress.make_way();
        complain_of_lost_daemon();
      });
  return records;
}

int status_of_run(const Record& record) {
  if (record.outcome == Outcome::succeeded || is_open(record.outcome)) return exit_ok;
  complain(fmt::format("schedctl: {}: {}", run_title(record), describe(record)));
  if (record.exit_code.value_or(0) != 0) return *record.exit_code;
  return record.signal ? 128 + *record.signal : exit_failed;
}

int status_of_runs(const Json& records) {
  for (const Json& record : records.items()) {
    if (const int status = status_of_run(record_from(record)); status != exit_ok) return status;
  }
  return exit_ok;
}

void complain_of_lost_daemon() { complain("schedctl: the daemon went away; waiting a minute for it to come back"); }

}  // namespace schedulerd::ctl
