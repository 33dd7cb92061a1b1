#pragma once

#include <map>
#include <span>
#include <string>

#include "common/job/job.hpp"
#include "common/job/problem.hpp"

namespace schedulerd {

/// Warns of programs, users and groups that this machine does not have yet. Looks each up once, and only so many.
class MachineCheck {
 public:
  /// True if it had a warning to add.
  bool warn(std::span<const Job> jobs, const std::string& file, Problems& problems);

 private:
  enum class Thing { program, user, group };
  bool is_missing(Thing thing, const std::string& name);

  std::map<std::pair<Thing, std::string>, bool> missing_;
};

}  // namespace schedulerd
