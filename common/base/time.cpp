#include "common/base/time.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>

namespace schedulerd {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec / 1000};
}

struct TimeUnit {
  Duration length;
  std::string_view symbol;
};
constexpr std::array<TimeUnit, 5> time_units{{{24h, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}}};

}  // namespace

Now read_clocks() {
  // Being preempted between the two readings would look like a step of the clock.
  while (true) {
    const Duration before = read_clock(CLOCK_BOOTTIME);
    const Duration wall = read_clock(CLOCK_REALTIME);
    if (read_clock(CLOCK_BOOTTIME) - before < 1ms) return {Instant{wall}, Uptime{before}};
  }
}

std::string format_utc(Instant time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{midnight};
  const std::chrono::hh_mm_ss clock{time - midnight};
  // Written digit by digit, since a format string would take most of the time of a long history.
  std::string text = "0000-00-00T00:00:00.000000Z";
  const auto write = [&](std::size_t end, std::int64_t number) {
    for (; number > 0 && end > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  write(4, int{date.year()});
  write(7, unsigned{date.month()});
  write(10, unsigned{date.day()});
  write(13, clock.hours().count());
  write(16, clock.minutes().count());
  write(19, clock.seconds().count());
  write(26, clock.subseconds().count());
  text.resize(clock.subseconds() == 0s ? 19 : text.find_last_not_of("0Z") + 1);
  text += 'Z';
  if (int{date.year()} > 9999) text.insert(0, fmt::to_string(int{date.year()} / 10'000));
  return text;
}

std::string format_duration(Duration duration) {
  if (duration < 0s) return "-" + format_duration(-duration);
  std::string text;
  for (const auto& [length, symbol] : time_units) {
    if (duration >= length) text += fmt::format("{}{}", duration / length, symbol);
    duration %= length;
  }
  return text.empty() ? "0s" : text;
}

std::string format_roughly(Duration duration) {
  if (duration < 0s) return "-" + format_roughly(-duration);
  if (duration >= 1s && duration < 9950ms) return fmt::format("{:.2g}s", duration / 1.0s);
  for (const auto& [length, symbol] : time_units) {
    // "90m" says more than "2h".
    if (duration >= (length > 1s ? 2 * length : length)) {
      return fmt::format("{}{}", (duration + length / 2) / length, symbol);
    }
  }
  return duration == 0s ? "0s" : "<1ms";
}

}  // namespace schedulerd
