#include "daemon/runner/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace schedulerd::runner {

void ProcessTree::terminate() const {
  const std::vector<pid_t> members = cgroup ? cgroup->members() : std::vector<pid_t>{};
  for (const int signal : {SIGTERM, SIGCONT}) {
    // The group as one, since that cannot miss a process that is being forked.
    signal_group(signal);
    for (const pid_t pid : members) {
      if (::getpgid(pid) != leader) ::kill(pid, signal);
    }
  }
}

void ProcessTree::kill() const {
  signal_group(SIGKILL);
  if (cgroup) cgroup->kill();
}

bool ProcessTree::alive() const { return !leader_reaped || (cgroup ? cgroup->populated() : group_is_ours()); }

// A group's number cannot be given out again while we have an unreaped child in it, and orphans become our children.
bool ProcessTree::group_is_ours() const {
  siginfo_t child{};
  return !leader_reaped ||
         (::kill(-leader, 0) == 0 && ::waitid(P_PGID, leader, &child, WEXITED | WNOHANG | WNOWAIT) == 0);
}

void ProcessTree::signal_group(int signal) const {
  // A child that has only just been made has no group yet.
  if (group_is_ours() && ::kill(-leader, signal) != 0 && !leader_reaped) ::kill(leader, signal);
}

}  // namespace schedulerd::runner
