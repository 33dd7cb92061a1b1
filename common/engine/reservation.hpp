#pragma once

#include "common/engine/misfire.hpp"
#include "common/engine/state.hpp"

// Keeps the disk off the path from a due time to its launch. Shortly before a job is due, the engine stores that due
// times up to a moment ahead may be launched before they are recorded. After a crash the runner knows which were; if
// it is gone too, they are `lost`. Either way none starts twice.

namespace schedulerd {

/// When the next reservation should be asked for, or `never`.
Instant reservation_time(const State& state);
void ask_for_reservation(State& state);
void reservation_is_stored(State& state, Instant until);
void drop_reservations(State& state);

/// Whether the next daemon would find this due time, and know that it may have been launched.
bool is_reserved(const State& state, const Due& due);
bool can_be_reserved(const Trigger* trigger);

}  // namespace schedulerd
