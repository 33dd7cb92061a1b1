#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int metrics(Invocation& call) {
  if (call.json) return call.relay("metrics", {});
  print(call.daemon.call("metrics")["text"].text());
  return exit_ok;
}

}  // namespace

Command metrics_command() { return {.examples = {"schedctl metrics > schedulerd.prom"}, .run = metrics}; }

}  // namespace schedulerd::ctl
