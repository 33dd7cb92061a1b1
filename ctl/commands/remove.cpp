#include <fmt/core.h>

#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int remove_jobs(Invocation& call) {
  const Json::Object parameters = call.explicit_selection();
  if (call.json) return call.relay("remove", parameters);
  const Json result = call.daemon.call("remove", parameters);
  for (const Json& name : result["removed"].items()) call.say(fmt::format("removed {}", name.text()));
  return exit_ok;
}

}  // namespace

Command remove_command() {
  return {.usage = "JOB...|--tag TAG",
          .about = "Their history stays. A job from a file is removed by editing that file.",
          .examples = {"schedctl remove backup"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option},
          .run = remove_jobs};
}

}  // namespace schedulerd::ctl
