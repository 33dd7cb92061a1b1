#include "daemon/runner/system.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <thread>

#include "common/base/time.hpp"
#include "daemon/runner/poller.hpp"

namespace schedulerd::runner {

Pipe make_pipe(int flags) {
  std::array<int, 2> ends{-1, -1};
  if (::pipe2(ends.data(), O_CLOEXEC | flags) != 0) return {};
  return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

std::string read_or_empty(const std::string& path) {
  auto bytes = read_file(path, 64 << 20);
  return bytes ? *std::move(bytes) : std::string{};
}

std::string boot_id() { return read_or_empty("/proc/sys/kernel/random/boot_id"); }

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{::opendir(folder.c_str()), ::closedir};
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) names.emplace_back(entry->d_name);
  return names;
}

bool wait_until(const std::function<bool()>& done) {
  const Deadline deadline = monotonic_now() + 5s;
  while (!done()) {
    if (monotonic_now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

}  // namespace schedulerd::runner
