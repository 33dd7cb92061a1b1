#pragma once

#include <sys/types.h>

#include <optional>

#include "daemon/runner/cgroups.hpp"

namespace schedulerd::runner {

/// The processes of one run: those in its cgroup or, without one, in its leader's process group.
struct ProcessTree {
  pid_t leader = 0;
  bool leader_reaped = false;
  std::optional<Cgroup> cgroup;

  /// TERM, and CONT so that a stopped process gets to see it.
  void terminate() const;
  void kill() const;
  [[nodiscard]] bool alive() const;

 private:
  [[nodiscard]] bool group_is_ours() const;
  void signal_group(int signal) const;
};

}  // namespace schedulerd::runner
