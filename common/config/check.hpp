#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/job/job.hpp"
#include "common/job/problem.hpp"

namespace schedulerd {

/// What a daemon that had never run would make of some files.
struct Checked {
  Problems problems;      ///< Errors, then warnings; each ignored file is one.
  std::vector<Job> jobs;  ///< The good ones, by name.
  PoolSizes pools;
  std::size_t files = 0;  ///< How many job files were read.
};

/// Checks `config_directory` if there are no `paths`. A path is a config directory, whose settings then hold; a folder
/// of job files; a settings file named `schedulerd.json`; or a job file of any name, "-" for stdin. `now` is when the
/// jobs are first seen.
Checked check_config(std::span<const std::string> paths, const std::string& config_directory, Instant now);

}  // namespace schedulerd
