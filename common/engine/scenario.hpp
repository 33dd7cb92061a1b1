#pragma once

#include <functional>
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

using RecordSink = std::function<void(Record&&)>;

/// Gives `take` the records that the engine would write, oldest first. Fails once there are over five million.
Status simulate(std::span<const Job> jobs, const PoolSizes& pools, const Scenario& scenario, const RecordSink& take);

}  // namespace schedulerd
