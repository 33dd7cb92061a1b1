#pragma once

#include <array>
#include <map>
#include <span>
#include <string>

#include "common/job/job.hpp"
#include "common/job/problem.hpp"

namespace schedulerd {

/// Warns of programs, users and groups that this machine does not have yet. Looks each up once, and stops when there
/// are more warnings than are shown.
class MachineCheck {
 public:
  /// True if it had a warning to add.
  bool warn(std::span<const Job> jobs, const std::string& file, Problems& problems);

 private:
  enum class Thing { program, user, group };
  bool is_missing(Thing thing, std::string_view name);

  std::array<std::map<std::string, bool, std::less<>>, 3> missing_;  ///< By `Thing`.
  std::size_t warnings_ = 0;
};

}  // namespace schedulerd
