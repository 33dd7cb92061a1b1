#include <fmt/core.h>

#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int ping(Invocation& call) {
  call.daemon.give_up_after(5s);
  if (call.json) return call.relay("ping", {});
  const Json answer = call.daemon.call("ping");
  call.say(fmt::format("schedulerd {} answers, as pid {}", answer["version"].text(), answer["pid"].integer()));
  return exit_ok;
}

}  // namespace

Command ping_command() {
  return {.about = "Exits with 3 if it does not within five seconds.", .examples = {"schedctl ping"}, .run = ping};
}

}  // namespace schedulerd::ctl
