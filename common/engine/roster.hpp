#pragma once

#include <string>
#include <vector>

#include "common/engine/codec.hpp"

// Jobs come, change, go and come back, and carry over what they should.

namespace schedulerd {

void restore_jobs(State& state, std::vector<StoredJob> stored, std::vector<Job> jobs);
void apply_changes(State& state, const JobChanges& changes);

/// Moves the cursors past the due times before `now`: nothing is made up for them, and an interval keeps its phase.
void skip_times(Slot& slot, Instant now, std::string_view host);

/// Gives a cluster job the state that another host has left it in.
void take_shared_state(State& state, Slot& slot, JobSnapshot shared, const Share& share);

/// Whether the job would be due at once if it were added or changed to this.
bool would_run_at_once(const State& state, const Job& job, Instant now);

}  // namespace schedulerd
