#include <fmt/core.h>

#include "common/base/text.hpp"
#include "ctl/commands/follow.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/records.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

std::string render_event(const Json& event, const Terminal& terminal) {
  std::string text{event["text"].text()};
  Tone tone = event["level"].text() == "info" ? Tone::plain : Tone::warning;
  if (event["type"].text() == "record") {
    const Record record = record_from(event["record"]);
    text = fmt::format("run {} {}", record.key.id, describe_fully(record));
    tone = tone_of(record.outcome);
  }
  const std::string time = local_time(instant_of(event["time"]).value_or(Instant{}), Zone{});
  const std::string_view job = event["job"].text();
  return fmt::format("{}  {}{}{}", terminal.paint(Tone::faint, time), printable(job), job.empty() ? "" : ": ",
                     terminal.paint(tone, printable(text)));
}

int events(Invocation& call) {
  const Meanwhile show{[&](const Json& event) {
    print_line(call.json ? event.dump() : render_event(event, call.terminal));
    flush_output();
  }};
  const auto subscribe = [&] {
    call.daemon.call("events", {}, show);
    if (call.terminal.columns) complain("listening; Ctrl-C ends this");
    call.daemon.listen(show);
  };
  call.daemon.across_restarts(subscribe, complain_of_lost_daemon);
  return exit_ok;
}

}  // namespace

Command events_command() {
  return {.about = "With --json, each line is one object.", .examples = {"schedctl events --json"}, .run = events};
}

}  // namespace schedulerd::ctl
