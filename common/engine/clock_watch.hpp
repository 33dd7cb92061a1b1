#pragma once

#include "common/engine/state.hpp"

// Tells a step of the wall clock from the passing of time, and moves whatever counts elapsed time along with it.

namespace schedulerd {

/// Takes the time of an event.
void observe(State& state, Now now);

/// Takes the time of the first event after a restore, perhaps in another boot.
void observe_start(State& state);

}  // namespace schedulerd
