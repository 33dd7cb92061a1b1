#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "common/base/text.hpp"
#include "common/base/time.hpp"

namespace schedulerd {

/// Each target defines this: it feeds `input` to a parser, and states what must hold of the result.
void fuzz(std::string_view input);

constexpr Instant fuzz_now{std::chrono::sys_days{std::chrono::year{2027} / 3 / 27}};

inline void require(bool holds, std::string_view what) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", printable(what).c_str());
  std::abort();
}

/// A message must say something, and be safe for a terminal whatever the input was.
inline void require_readable(std::string_view message) {
  require(!message.empty() && printable(message) == message, message);
}

}  // namespace schedulerd

// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  schedulerd::fuzz({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
