#include <fmt/core.h>
#include <algorithm>

#include "common/base/text.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/commands/job_files.hpp"

namespace schedulerd::ctl {
namespace {

int check(Invocation& call) {
  const Checked checked = load_job_files(call.arguments, read_clocks().wall);
  const Problems& problems = checked.problems;
  const std::int64_t errors =
      std::count_if(problems.begin(), problems.end(), [](const Problem& p) { return p.is_error(); });
  const std::int64_t warnings = std::ssize(problems) - errors;
  if (call.json) {
    call.print_json(Json::Object{
        {"ok", errors == 0}, {"files", checked.files}, {"jobs", checked.jobs.size()}, {"problems", to_json(problems)}});
  } else {
    call.say(fmt::format("{}: {} in {}{}", errors == 0 ? "ok" : counted(errors, "error"),
                         counted(checked.jobs.size(), errors == 0 ? "job" : "good job"), counted(checked.files, "file"),
                         warnings == 0 ? "" : ", " + counted(warnings, "warning")),
             errors == 0 ? Tone::good : Tone::bad);
  }
  return errors == 0 ? exit_ok : exit_failed;
}

}  // namespace

Command check_command() {
  return {.usage = "[PATH...] [--config-dir DIR]",
          .about =
              "PATH is a config directory or a job file of any name; without one, the config directory is checked. "
              "Exits with 1 on an error.",
          .examples = {"schedctl check", "schedctl check backup.json.new"},
          .operands = {0, any_number, Operands::Kind::files},
          .options = {config_dir_option},
          .run = check};
}

}  // namespace schedulerd::ctl
