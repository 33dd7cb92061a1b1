// bench_floor PROBE FILE COUNT PERIOD OFFSET: what the machine costs with no scheduler. Whenever the clock is OFFSET
// milliseconds past a multiple of PERIOD seconds, starts the probe COUNT times.

#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <string>

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  const auto start_probe = [argv](std::string label) {
    const std::array<char*, 4> words{argv[1], argv[2], label.data(), nullptr};
    ::posix_spawn(nullptr, argv[1], nullptr, nullptr, words.data(), environ);
  };
  const long count = std::stol(argv[3]);
  const long period = std::stol(argv[4]);
  const long offset = std::stol(argv[5]);
  std::signal(SIGCHLD, SIG_IGN);  // The kernel reaps.

  start_probe("ready");
  while (true) {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    const timespec due{(now.tv_sec / period + 1) * period, offset * 1'000'000};
    ::clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &due, nullptr);
    for (long index = 0; index < count; ++index) start_probe("job" + std::to_string(index));
  }
}
