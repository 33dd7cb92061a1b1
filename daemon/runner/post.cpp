#include "daemon/runner/post.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "common/base/places.hpp"
#include "common/base/text.hpp"
#include "common/protocol/output.hpp"
#include "common/protocol/rendezvous.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {
namespace {

/// "<incarnation> <lock> <listener> <connection>". A later version must be able to read this.
constexpr const char* post_variable = "SCHEDULERD_RUNNER_POST";

Result<Post> inherit_post(const char* text) {
  std::array<char, 64> incarnation{};
  int lock = -1;
  int listener = -1;
  int connection = -1;
  if (std::sscanf(text, "%63s %d %d %d", incarnation.data(), &lock, &listener, &connection) != 4) {
    return Error{fmt::format("{} is damaged", post_variable)};
  }
  ::unsetenv(post_variable);
  return Post{incarnation.data(), Descriptor{lock}, Descriptor{listener}, Descriptor{connection}, true};
}

bool make_folder(const std::string& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  return make() || (errno == ENOENT && !path.empty() && make_folder(path.substr(0, path.rfind('/'))) && make());
}

Result<Descriptor> lock_state(const std::string& state) {
  const std::string path = protocol::runner_directory(state);
  for (const std::string& folder : {path, output_directory(state)}) {
    if (!make_folder(folder)) return os_error("make " + printable(folder));
  }
  Descriptor lock{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!lock) return os_error("open " + printable(path));
  // A predecessor may be just leaving.
  if (wait_until([&] { return ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0; })) return lock;
  return Error{"another runner is using " + printable(state)};
}

}  // namespace

Result<Options> parse_options(std::span<char*> arguments) {
  const Error usage{"usage: schedulerd-runner [--state-dir DIR] [--on-demand] [--container] [--open-files N]",
                    "DIR is absolute; schedulerd or schedulerd-runner.service starts this program for you"};
  Options options;
  ::getrlimit(RLIMIT_NOFILE, &options.open_files);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    const bool has_value = i + 1 < arguments.size();
    if (word == "--on-demand") {
      options.on_demand = true;
    } else if (word == "--container") {
      options.container = true;
    } else if (word == "--state-dir" && has_value) {
      options.state_directory = arguments[++i];
    } else if (word == "--open-files" && has_value) {
      const rlim_t wanted = std::strtoull(arguments[++i], nullptr, 10);
      options.open_files.rlim_cur = std::min(wanted, options.open_files.rlim_max);
    } else {
      return usage;
    }
  }
  if (options.state_directory.empty()) options.state_directory = default_state_dir();
  if (!options.state_directory.starts_with('/')) return usage;
  return options;
}

Result<Post> take_post(const Options& options) {
  if (const char* text = std::getenv(post_variable)) return inherit_post(text);
  auto lock = lock_state(options.state_directory);
  if (!lock) return lock.error();
  auto listener = protocol::listen_for_daemon(options.state_directory);
  if (!listener) return listener.error();
  std::uint64_t random = 0;
  if (::getrandom(&random, sizeof random, GRND_INSECURE) < 0) return os_error("draw an incarnation");
  return Post{fmt::format("{:016x}", random), *std::move(lock), *std::move(listener),
              Descriptor{options.on_demand ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : -1}};
}

ProgramFile::ProgramFile(char** arguments) : arguments_(arguments) {
  if (auto path = protocol::own_program()) path_ = *std::move(path);
  ::stat(path_.c_str(), &original_);
}

bool ProgramFile::replaced() const {
  struct stat current {};
  return ::stat(path_.c_str(), &current) == 0 &&
         (current.st_ino != original_.st_ino || current.st_dev != original_.st_dev);
}

void ProgramFile::hand_over(const Options& options, const Post& post, int listener, int connection) const {
  // These stay inheritable if the attempt fails, which is harmless: a child closes all that is not its own.
  for (const int descriptor : {post.lock.get(), listener, connection}) ::fcntl(descriptor, F_SETFD, 0);
  const std::string text = fmt::format("{} {} {} {}", post.incarnation, post.lock.get(), listener, connection);
  ::setenv(post_variable, text.c_str(), 1);
  rlimit raised{};
  ::prlimit(0, RLIMIT_NOFILE, &options.open_files, &raised);
  ::execv(path_.c_str(), arguments_);
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

}  // namespace schedulerd::runner
