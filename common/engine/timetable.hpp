#pragma once

#include <optional>
#include <string>

#include "common/engine/misfire.hpp"
#include "common/engine/state.hpp"

// Moves a job through time: turns each due time that has passed into a run or a record, and plans the next.

namespace schedulerd {

/// Accounts for all that is due for the job, then plans it.
void job_wakes(State& state, Slot& slot);

/// `job_wakes`, if anything is due and could run.
void catch_up(State& state, Slot& slot);

/// Puts the job in the agenda for whatever it has next.
void plan(State& state, Slot& slot);

/// Moves the cursors past all due times up to `until`, none of which is going to run, and gives those.
Passed pass_over(State& state, Slot& slot, Instant until);

/// Records all due times up to `until` as missed.
void miss_until(State& state, Slot& slot, Instant until);

/// Makes a boot or `after` trigger due, after its initial delay.
void arm(State& state, Slot& slot, std::size_t trigger);

/// Stops the job's `fixedDelay` triggers: all, or those that gave `due`. False if there is none.
bool hold_delays(Slot& slot, std::optional<Instant> due);

/// Starts them again from `end`, unless a run or a rescheduled time is still to come first.
void release_delays(State& state, Slot& slot, Instant end);

void pause_job(State& state, Slot& slot, Pause pause);
void resume_job(State& state, Slot& slot, std::string_view by);
void reschedule_job(State& state, Slot& slot, Instant due, bool elapsed);

/// Puts the fleet's pause of a cluster job into effect, if it is news.
void take_pause(State& state, std::string_view job, const SharedPause& shared);

/// Decides and claims nothing for a cluster job until its row has been read again.
void lose_touch(State& state, std::string_view job);

}  // namespace schedulerd
