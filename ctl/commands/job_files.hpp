#pragma once

#include "common/config/check.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {

constexpr Option config_dir_option{"--config-dir", "DIR", "Whose settings hold; the daemon's usual one by default"};

/// Reads the files that the operands name, and complains of their problems.
Checked load_job_files(const Arguments& arguments, Instant now);

}  // namespace schedulerd::ctl
