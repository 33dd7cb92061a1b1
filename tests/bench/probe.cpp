// bench_probe FILE LABEL: the job that every scheduler runs. Appends the time of its start, and its label, to FILE.

#include <fcntl.h>

#include <cstdio>
#include <ctime>

int main(int argc, char** argv) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  if (argc != 3) return 2;
  const int file = ::open(argv[1], O_WRONLY | O_APPEND);
  return ::dprintf(file, "%ld.%09ld %s\n", now.tv_sec, now.tv_nsec, argv[2]) > 0 ? 0 : 1;
}
