#include "common/schedule/duration.hpp"

#include <array>

#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  constexpr std::array<Duration, 2> levels{1s, 1h};
  const auto duration = parse_duration(input, BareNumber::milliseconds, levels);
  if (!duration) return require_readable(duration.error().message);
  require(*duration >= 0s && *duration <= std::chrono::years{200}, "a duration is within its bounds");
  require(*parse_duration(format_duration(*duration)) == *duration, "a duration survives being written");
}
