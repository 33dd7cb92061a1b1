// For LD_PRELOAD. Each sync takes SLOW_DISK_MS (100) milliseconds, and waits besides while the file that
// SLOW_DISK_STALL names exists. It writes a byte to that file to show that it is waiting.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

bool stalled() {
  const char* path = std::getenv("SLOW_DISK_STALL");
  const int file = path != nullptr ? ::open(path, O_WRONLY | O_CLOEXEC) : -1;
  if (file < 0) return false;
  const bool marked = ::write(file, "!", 1) == 1;
  ::close(file);
  return marked;
}

int sync_slowly(int descriptor) {
  const char* milliseconds = std::getenv("SLOW_DISK_MS");
  do {
    ::usleep(1000 * (milliseconds != nullptr ? std::atoi(milliseconds) : 100));
  } while (stalled());
  return static_cast<int>(::syscall(SYS_fsync, descriptor));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int fsync(int descriptor) { return sync_slowly(descriptor); }
extern "C" int fdatasync(int descriptor) { return sync_slowly(descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
