#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/job/read.hpp"

namespace schedulerd {

/// What one text holds, before it meets the other files.
struct JobFile {
  std::vector<Job> jobs;
  Words broken_jobs;        ///< Those with errors, by name.
  bool incomplete = false;  ///< Some job could not even be named, so one that seems to be gone may not be.
  Problems problems;
};

/// Reads `{defaults, jobs}`, a list of jobs or one job, which is named after `file` by default. Holds only a job or
/// two as a tree. `file` is also what the problems name.
JobFile read_job_file(std::string_view text, const std::string& file, const ReadContext& context);

/// A file that could not be read at all.
JobFile unreadable_file(const std::string& file, const Error& error);

}  // namespace schedulerd
