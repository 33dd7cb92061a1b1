#pragma once

#include "common/engine/state.hpp"

// What follows from a run's final outcome, or from an alarm: streaks, `onError`, hooks, `after`, the next `fixedDelay`.

namespace schedulerd {

/// Writes the final record, and reacts to it.
void react(State& state, Conclusion conclusion);
void react(State& state, const Alert& alarm);

}  // namespace schedulerd
