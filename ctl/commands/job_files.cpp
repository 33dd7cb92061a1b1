#include "ctl/commands/job_files.hpp"

#include "common/base/places.hpp"

namespace schedulerd::ctl {

Checked load_job_files(const Arguments& arguments, Instant now) {
  Checked checked =
      check_config(arguments.operands, arguments.text("--config-dir").value_or(default_config_dir()), now);
  for (const Problem& problem : checked.problems) complain(problem.text());
  return checked;
}

}  // namespace schedulerd::ctl
