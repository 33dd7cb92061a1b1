// For LD_PRELOAD. Each sync takes 100 ms, and waits besides while the file that SLOW_DISK_STALL names exists. It
// writes a byte to that file to show that it is waiting.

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
  do {
    ::usleep(100'000);
  } while (stalled());
  return static_cast<int>(::syscall(SYS_fsync, descriptor));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int fsync(int descriptor) { return sync_slowly(descriptor); }
extern "C" int fdatasync(int descriptor) { return sync_slowly(descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
