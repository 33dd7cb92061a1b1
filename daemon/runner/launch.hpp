#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "common/protocol/messages.hpp"
#include "daemon/runner/child.hpp"
#include "daemon/runner/poller.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {

/// From a child to the runner.
struct ChildPipes {
  Pipe output;
  Pipe report;

  static Result<ChildPipes> make();
};

/// A child on its way to a run's program, seen from the runner. Must be kept until the report has ended or the child is
/// reaped, since the child may be running in it.
class Launch {
 public:
  struct Begun {
    pid_t pid = 0;
    Descriptor output;  ///< Our end of the run's output.
  };

  /// `crowd` counts the launches that hold low descriptors.
  Launch(Child child, int& crowd) : child_(std::move(child)), crowd_(crowd) {}
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() { close_child_ends(); }

  /// `cgroup` is a descriptor or -1. `on_report` is called when there is something for `read_report`.
  Result<Begun> begin(ChildPipes pipes, int cgroup, Poller& poller, Poller::Handler on_report);

  /// True once the child has reached its program, or has died.
  bool read_report();

  /// Why the child gave up, if it has. Adds what it has looked up to `accounts`.
  [[nodiscard]] std::optional<std::string> conclude(FoundAccounts& accounts) const;

 private:
  Status prepare();
  void close_child_ends();

  Child child_;
  int& crowd_;
  Deadline made_ = monotonic_now();
  Descriptor input_;
  Descriptor output_;
  Descriptor report_writer_;
  std::optional<Watch> report_reader_;
  std::string report_;
  alignas(16) std::array<std::byte, 8192> stack_;
};

}  // namespace schedulerd::runner
