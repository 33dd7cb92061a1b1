#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

int pause_jobs(Invocation& call) {
  const Arguments& arguments = call.arguments;
  arguments.allow_one_of("--for", "--until");
  const Json::Object parameters = call.explicit_selection(
      {{"for", arguments.text("--for")}, {"until", arguments.text("--until")}, {"reason", arguments.text("--reason")}});
  if (call.json) return call.relay("pause", parameters);
  call.daemon.call_for_each("pause", parameters, [&](const Json& job) { call.say(describe_prospect(job)); });
  return exit_ok;
}

}  // namespace

Command pause_command() {
  return {.usage = "JOB...|--tag TAG|--all [--for DURATION|--until TIME] [--reason TEXT]",
          .about = "A live run finishes. Due times that pass meanwhile are recorded, and not made up.",
          .examples = {"schedctl pause backup --for 2h --reason 'disk swap'"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option,
                      all_option,
                      {"--for", "DURATION", "Resume after this long"},
                      {"--until", "TIME", "Resume then"},
                      {"--reason", "TEXT", "Why, for whoever looks at the job"}},
          .run = pause_jobs};
}

}  // namespace schedulerd::ctl
