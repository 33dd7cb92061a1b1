#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

int resume(Invocation& call) {
  const Json::Object parameters = call.explicit_selection();
  if (call.json) return call.relay("resume", parameters);
  call.daemon.call_for_each("resume", parameters,
                            [&](const Json& job) { call.say("resumed " + describe_prospect(job)); });
  return exit_ok;
}

}  // namespace

Command resume_command() {
  return {.usage = "JOB...|--tag TAG|--all",
          .examples = {"schedctl resume backup"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option, all_option},
          .run = resume};
}

}  // namespace schedulerd::ctl
