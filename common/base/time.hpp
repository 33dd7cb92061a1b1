#pragma once

#include <chrono>
#include <string>

namespace schedulerd {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;

/// A reading of the wall clock, which can be stepped.
using Instant = std::chrono::sys_time<Duration>;

/// A reading of CLOCK_BOOTTIME: counts time spent suspended, is never stepped, starts again at each boot.
struct BootClock;
using Uptime = std::chrono::time_point<BootClock, Duration>;

/// Both clocks at one moment. Their difference changes only when the wall clock is stepped.
struct Now {
  Instant wall;
  Uptime uptime;
};

[[nodiscard]] Now read_clocks();

/// RFC 3339 in UTC, with a fraction only where it is not zero: "2027-03-01T09:00:00.25Z".
[[nodiscard]] std::string format_utc(Instant time);

/// Exact, in the form that job files take: "1h30m", "500ms", "0s".
[[nodiscard]] std::string format_duration(Duration duration);

/// Rounded for reading at a glance: "9h", "12m", "1.5s", "3ms".
[[nodiscard]] std::string format_roughly(Duration duration);

}  // namespace schedulerd
