#pragma once

#include <sys/resource.h>

#include <string>
#include <string_view>

#include "common/base/file.hpp"
#include "common/base/result.hpp"

/// How the daemon and the runner meet.
///
///     schedulerd-runner [--state-dir DIR] [--on-demand] [--container] [--open-files N]
///
/// A lock in `DIR/runner` keeps to one runner a state directory. It listens on `$SCHEDULERD_RUNNER_SOCKET`, or else on
/// `DIR/runner/socket`, however long that is. Only its own uid may connect, and a new connection replaces the last.
///
/// Under systemd it is `schedulerd-runner.service`: `Type=notify`, `Delegate=yes`, `OOMPolicy=continue`,
/// `RuntimeDirectory=schedulerd-runner`. Both units set `SCHEDULERD_RUNNER_SOCKET` to a path in that directory, and a
/// daemon that has this variable never starts a runner. Jobs get the unit's soft limit of open files. On TERM the
/// runner stops its runs, saves their endings and leaves.
///
/// Without systemd `reach_runner` starts it `--on-demand`, in a session of its own and with its first connection as
/// standard input. It leaves once it has neither a daemon nor runs.
///
/// With `--container` it copies each line of output to standard output as `job: line`, dropping lines rather than
/// waiting for a slow reader. The daemon does the rest: it sends its environment in each `Start`, sends `Signal`s on
/// TERM, and as pid 1 reaps strangers. What runs leave behind is always reaped by the runner.
///
/// An idle runner whose program file has been replaced executes the new one, keeping its incarnation and connection.
namespace schedulerd::protocol {

struct RunnerOptions {
  std::string state_directory;  ///< Absolute.
  bool container = false;
  rlim_t open_files = 1024;  ///< The soft limit for jobs: the daemon's own, from before it raised that.
};

/// A non-blocking connection to the runner, which is started if need be; `Hello` will arrive on it. Does not wait.
/// If this fails or the connection ends, try again after a moment. A runner that was started here is the caller's
/// child, to be reaped.
Result<Descriptor> reach_runner(const RunnerOptions& options);

/// The runner's end: a non-blocking listening socket in place of any that was there.
Result<Descriptor> listen_for_daemon(const std::string& state_directory);

/// Where the runner keeps its own files.
[[nodiscard]] std::string runner_directory(const std::string& state_directory);

/// The path of this process's program, also once that file has been replaced.
Result<std::string> own_program();

/// The path of `schedulerd-runner` or `schedulerd-http`: beside this program, or in `../libexec/schedulerd`.
Result<std::string> find_program(std::string_view name);

}  // namespace schedulerd::protocol
