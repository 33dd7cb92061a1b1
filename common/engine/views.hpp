#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/job/job.hpp"

namespace schedulerd {

struct Pause {
  std::string by;
  std::string reason;
  Instant since;
  std::optional<Instant> until;
  bool elapsed = false;  ///< `until` came from a duration, so it ignores clock steps.
  bool operator==(const Pause&) const = default;
};

enum class JobState : std::uint8_t { scheduled, running, paused, disabled, finished };

std::string_view name_of(JobState state);

struct JobView {
  Job job;
  JobState state = JobState::scheduled;
  std::optional<Instant> next;  ///< The next due time that is neither paused nor excluded.
  std::optional<Pause> pause;
  int running = 0;
  int waiting = 0;
  std::int64_t failures = 0;  ///< In a row.
  std::optional<Instant> last_success;
};

/// Gives up to `limit` times in (`after`, `until`] at which one job would run, leaving out coming times that are paused
/// or excluded. Of an interval, those before its first due time are left out, and a `fixedDelay` is taken to run in no
/// time. A search may be long, so it holds a copy of what it needs, and any thread may call it while the engine lives.
using Forecast = std::function<std::vector<Instant>(Instant after, Instant until, std::size_t limit)>;

/// Something that needs an operator's attention, for as long as it does.
struct Trouble {
  std::string_view kind;  ///< "failing", "missed", "stuck", "overdue", "hook" or "internal".
  std::string job;
  std::string message;
};

struct PoolView {
  std::string name;
  PoolSize size;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
};

struct Census {
  std::int64_t jobs = 0;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
};

}  // namespace schedulerd
