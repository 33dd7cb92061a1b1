#pragma once

#include <sys/resource.h>
#include <sys/stat.h>

#include <span>
#include <string>

#include "common/base/file.hpp"

namespace schedulerd::runner {

struct Options {
  std::string state_directory;
  bool on_demand = false;
  bool container = false;
  rlimit open_files{};  ///< For jobs.
};

Result<Options> parse_options(std::span<char*> arguments);

/// What makes a process the runner of a state directory. It passes from a program to its replacement.
struct Post {
  std::string incarnation;
  Descriptor lock;
  Descriptor listener;
  Descriptor connection;   ///< If there is a daemon already.
  bool inherited = false;  ///< From our earlier program, which has greeted `connection` and has left no runs.
};

/// Inherits the post, or takes it if no other runner has it.
Result<Post> take_post(const Options& options);

/// The file that this process was started from.
class ProgramFile {
 public:
  explicit ProgramFile(char** arguments);

  [[nodiscard]] bool replaced() const;

  /// Executes the file, which inherits the post. Returns only if that fails. `connection` may be -1.
  void hand_over(const Options& options, const Post& post, int listener, int connection) const;

 private:
  char** arguments_;
  std::string path_;
  struct stat original_ {};
};

}  // namespace schedulerd::runner
