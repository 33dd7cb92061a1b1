#pragma once

#include "common/engine/state.hpp"

// When this host decides for a cluster job. Turns only spread the work and make conflicts rare: it is the claim that
// keeps a due time from running twice.

namespace schedulerd {

/// When to wake a cluster job that has something due at `due`, which may be `never`.
Instant turn_at(State& state, const Slot& slot, Instant due);

/// Begins a decision: ends as `lost` the runs of a holder that has gone. Gives the time to decide up to.
Instant take_turn(State& state, Slot& slot);

/// Why a due time of a cluster job passed unseen.
std::string fleet_absence(const State& state, Instant due);

// Why a command cannot be given here. A job of this host passes both.
Status check_in_touch(State& state, const Slot& slot);
Status check_not_held(State& state, const Slot& slot);

}  // namespace schedulerd
