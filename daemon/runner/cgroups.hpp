#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/file.hpp"
#include "common/job/process.hpp"
#include "common/job/record.hpp"

namespace schedulerd::runner {

/// The cgroup of one run.
class Cgroup {
 public:
  explicit Cgroup(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] Descriptor open() const;
  [[nodiscard]] bool populated() const;
  [[nodiscard]] std::vector<pid_t> members() const;
  void kill() const;

  /// Puts in what the kernel counted for the whole tree, and says if it killed for lack of memory.
  void measure(Ending& ending) const;

  /// False while it has members.
  [[nodiscard]] bool remove() const;

  [[nodiscard]] bool write(const char* file, std::string_view text) const;

 private:
  [[nodiscard]] std::optional<std::int64_t> number(const char* file, std::string_view label) const;

  std::string path_;
};

/// The part of the cgroup v2 tree that was delegated to the runner: a leaf for itself, and one for each run.
class Cgroups {
 public:
  /// Nothing unless we are alone in a cgroup that we may divide. Ends the runs that a predecessor left there.
  [[nodiscard]] static std::optional<Cgroups> take_over(bool end_survivors);

  Result<Cgroup> make(const Limits& limits);

  /// Makes the next run's cgroup now, which takes that off the way to its start.
  void make_spare();

  /// Removes `cgroup`, or does so in a later `tidy` once what its run left behind has gone.
  void discard(Cgroup cgroup);
  void tidy();

 private:
  explicit Cgroups(std::string root) : root_(std::move(root)) {}

  Result<Cgroup> make_empty();
  Status apply(const Cgroup& cgroup, const Limits& limits) const;

  std::string root_;
  std::int64_t serial_ = 0;
  std::optional<Cgroup> spare_;
  std::vector<Cgroup> occupied_;
};

}  // namespace schedulerd::runner
