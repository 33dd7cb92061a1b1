#pragma once

#include <string>
#include <string_view>

#include "common/engine/state.hpp"

// A run from its opening to its final outcome: waiting, attempts, retries. Any of these may conclude the run, which
// leaves it in `State::conclusions`, so the reference is not to be used afterwards.

namespace schedulerd {

/// A run that the caller must then `delay`, `hold` or `enqueue`.
Run& open_run(State& state, Job job, Cause cause, Instant due, std::string key = "");

void delay(State& state, Run& run, Instant until);
void hold(State& state, Run& run);
/// Gives the run a place in its pool, or rejects it.
void enqueue(State& state, Run& run);

/// Gives a run the entries in its pool and the agenda that its phase calls for, or takes them away.
void enter(State& state, Run& run);
void withdraw(State& state, Run& run);

/// Launches a run that its pool has room for. False if there is none.
bool launch_next(State& state);

/// Sets a run of a cluster job aside, without a slot of its pool, until it can be claimed.
void defer(State& state, Run& run);

/// For a run that has waited. Even a retry may, if its first attempt was rejected behind an older run.
bool would_overlap(State& state, const Run& run);

/// Whether a cluster job's run needs a lock.
inline bool is_exclusive(const Job& job) { return job.policy().overlap != Overlap::allow; }

/// The run's entry in the agenda is due.
void run_wakes(State& state, Run& run);

void end_attempt(State& state, Run& run, const Ending& ending);

/// Asks the runner to stop a launched run; any other ends at once with `unlaunched`.
void stop(State& state, Run& run, Outcome unlaunched, std::string reason);

/// Ends a run whose retry still waits, with the outcome of its last attempt.
void give_up_retry(State& state, Run& run, const std::string& reason);
void supersede(State& state, Run& run, const std::string& successor);

/// Notes that a launched run keeps its job's next run from starting, from `since` on.
void holds_up(State& state, Run& run, Instant since);

}  // namespace schedulerd
