#pragma once

#include <string>
#include <string_view>

#include "common/engine/state.hpp"

// Whether a job's due time becomes a run, given the runs that the job already has.

namespace schedulerd {

struct Candidate {
  Instant due;
  Cause cause = Cause::schedule;
  Overlap overlap = Overlap::skip;
  bool backlog = false;
  bool forced = false;
  bool paces = false;
  bool reserved = false;
  bool spared = false;  ///< See `Run::Leave`.
};

Overlap overlap_of(const Job& job, TriggerKind kind);

/// The new run's number, or why there is none.
Result<RunId> admit(State& state, Slot& slot, const Candidate& request);

/// Lets the next run of a job, or the next call of a hook, go if nothing is ahead of it any more.
void release_behind(State& state, RunKind kind, std::string_view name);

/// Lets the hooks of a cluster job go that waited for its claim, if their number is below `end`.
void release_hooks(State& state, std::string_view job, RunId end);

/// Lets those runs of a cluster job go on that waited for this host to be in touch, if it may now claim them.
void resume_deferred(State& state, std::string_view job);

/// Ends the runs of a job that have not been launched, each with a record.
void cancel_waiting(State& state, std::string_view job, const std::string& reason);

}  // namespace schedulerd
