#include "daemon/host/process.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>
#include <vector>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

std::string read_proc(const std::string& path) {
  const auto text = read_file(path, 4096);
  return text ? text->substr(0, text->find_last_not_of('\n') + 1) : "";
}

/// A daemon that has just been killed holds the lock until its threads, and a runner that it was starting, let go.
bool lock_once_free(const Descriptor& folder) {
  for (int tries = 0; tries < 100; ++tries) {
    if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  return false;
}

}  // namespace

std::string boot_identity() {
  // A container shares the machine's boot id, but its first process has a start time of its own: the twentieth field
  // after the program's name.
  const std::string first_process = read_proc("/proc/1/stat");
  const std::vector<std::string> fields = absl::StrSplit(first_process.substr(first_process.rfind(')') + 1), ' ');
  return read_proc("/proc/sys/kernel/random/boot_id") + "/" + (fields.size() > 20 ? fields[20] : "");
}

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::optional<std::string> user_name(uid_t uid) {
  std::vector<char> buffer(16384);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  if (!found) return std::nullopt;
  return entry.pw_name;
}

Result<Descriptor> claim_state_directory(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  const Error unusable{fmt::format("cannot make {}: {}", printable(path), failure.message()),
                       "choose another place with --state-dir"};
  if (failure) return unusable;
  Descriptor folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  struct stat about {};
  if (!folder || ::fstat(folder.get(), &about) != 0) return os_error("open " + printable(path));
  if (!lock_once_free(folder)) {
    return Error{"another schedulerd is already running on " + printable(path),
                 "stop it, or choose another --state-dir"};
  }
  // Whoever can write there can add jobs.
  if (::geteuid() == 0 && about.st_uid != 0) {
    return Error{printable(path) + " belongs to another user than root",
                 "give it to root, or choose another --state-dir"};
  }
  // A sticky folder such as /tmp is not ours to close. Nor is a volume that a container was lent, where this fails.
  if ((about.st_mode & S_ISVTX) == 0) ::fchmod(folder.get(), 0700);
  return folder;
}

rlimit raise_open_file_limit() {
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit raised{before.rlim_max, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return before;
}

void reap_children() {
  while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
}

// Left alone, glibc raises this threshold to the largest block ever freed, and then keeps twice that in each arena.
void keep_memory_lean() { ::mallopt(M_MMAP_THRESHOLD, 256 << 10); }

void release_free_memory() { ::malloc_trim(0); }

}  // namespace schedulerd
