#pragma once

#include "common/engine/codec.hpp"
#include "common/engine/state.hpp"

// A cluster job may be edited or removed while it has due times that no host has accounted for, as when none is in
// touch with the database. Each host then keeps the *former* definition, until it is clear whether another has seen to
// those times. If none has, they are recorded with its next claim.

namespace schedulerd {

/// Call it before the triggers of a cluster job are replaced.
void keep_former(State& state, const Slot& slot);

/// Leaves only the due times that the fleet's row does not account for.
void trim_formers(Share& share, const SharedState& row);

/// Records them. Comes before this host decides or claims anything else of the job.
void account_for_formers(State& state, std::string_view job);

}  // namespace schedulerd
