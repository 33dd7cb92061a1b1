#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/job/job.hpp"
#include "common/job/record.hpp"

namespace schedulerd {

struct Disturbance {
  enum class Kind { suspend, down, step };
  Kind kind = Kind::suspend;
  Instant at;       ///< When the wall clock first shows this.
  Duration length;  ///< Negative for a step back.
};

/// What happens to a machine on which some jobs are installed at `from`.
struct Scenario {
  Instant from;
  Duration length{};
  Duration takes{};                  ///< How long each run lasts.
  std::vector<std::string> failing;  ///< The jobs whose runs exit with 1.
  std::vector<Disturbance> disturbances;
  std::string host;
};

/// The records that the engine would write, oldest first. Refuses a scenario of more than five million.
Result<std::vector<Record>> simulate(std::span<const Job> jobs, const PoolSizes& pools, const Scenario& scenario);

}  // namespace schedulerd
