#pragma once

#include "common/engine/state.hpp"

// What follows from a run's final outcome, or from an alarm: streaks, `onError`, hooks, `after`, the next `fixedDelay`.

namespace schedulerd {

/// Works off what the parts have left for one another. Launches come last, so that a pool serves the first due.
void settle(State& state);

}  // namespace schedulerd
