#include "common/engine/roster.hpp"

#include <algorithm>

#include "common/engine/admission.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/former.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

auto find_cursor(JobSnapshot& past, const Job& job, std::size_t trigger) {
  return std::ranges::find(past.cursors, fingerprint(job, trigger), &Cursors::value_type::first);
}

/// Gives `slot` the memory of `past`, and the cursors of the triggers that it still has; the others start at `now`.
void carry_over(Slot& slot, JobSnapshot past, Instant now) {
  slot.reset_cursors({now});
  bool same_triggers = past.cursors.size() == slot.job.triggers().size();
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    const auto kept = find_cursor(past, slot.job, trigger);
    same_triggers &= kept != past.cursors.end();
    if (kept == past.cursors.end()) continue;
    slot.set_cursor(trigger, kept->second);
    past.cursors.erase(kept);
  }
  if (!same_triggers) {
    past.memory.since = now;
    past.memory.move.drops_next = false;
  }
  if (past.memory.since == slot.job.profile().first_seen) past.memory.since.reset();
  if (!slot.job.policy().expect_success_every) past.memory.overdue = false;
  slot.last_success = past.last_success;
  slot.remember() = std::move(past.memory);
  slot.tidy();
}

/// After a time in which the job had no due times.
void take_up_again(Slot& slot, Instant now, std::string_view host) {
  skip_times(slot, now, host);
  if (slot.memory().move.to.value_or(never) < now) slot.remember().move = {};
  if (slot.job.policy().expect_success_every) slot.remember().expected_from = now;
}

void restart_times(State& state, Slot& slot) {
  take_up_again(slot, state.now.wall, state.options.host);
  // A clock that the fleet has not passed is not to speak for it.
  if (!is_shared(state, slot.job) || !state.fleet.turns.takes_part) return;
  Instant& accounted = share_of(state, slot.job.name()).accounted;
  accounted = std::max(accounted, state.now.wall - 1us);
}

bool same_times(const Job& a, const Job& b) {
  if (a.policy().enabled != b.policy().enabled || a.triggers().size() != b.triggers().size()) return false;
  if (a.policy().scope != b.policy().scope) return false;
  for (std::size_t trigger = 0; trigger < a.triggers().size(); ++trigger) {
    if (fingerprint(a, trigger) != fingerprint(b, trigger)) return false;
    if (a.triggers()[trigger].end_at != b.triggers()[trigger].end_at) return false;
  }
  return true;
}

/// Whatever goes wrong in `step`, the job ends up in the agenda.
void load(State& state, Slot& slot, auto step) {
  const auto fault = guarded(state, Stage::load, slot.job.name(), [&] {
    step();
    plan(state, slot);
  });
  if (!fault) return;
  record_fault(state, slot.job.name(), *fault);
  state.wake(slot, state.now.wall);
}

void add_job(State& state, const Job& job, Instant seen) {
  Slot& slot = state.jobs.insert(job);
  slot.reset_cursors({seen});
  if (seen != job.profile().first_seen) {
    slot.remember().since = seen;
    state.save(slot);
  }
  load(state, slot, [&] {
    if (state.vanished.empty()) return;
    const auto past = state.vanished.extract(std::string{job.name()});
    if (!past) return;
    carry_over(slot, decode_job(job.name(), past.mapped().state), state.now.wall);
    restart_times(state, slot);
    release_delays(state, slot, state.now.wall);
    state.save(slot);
  });
}

/// A live run keeps its definition, which must then be stored with it; one that waits takes the new one.
void redefine_runs(State& state, std::string_view name, const Job& job) {
  for (Run* run : state.runs.of(RunKind::job, name)) {
    state.save(*run);
    if (run->phase == Run::Phase::launched) continue;
    withdraw(state, *run);
    run->job = job;
    enter(state, *run);
  }
}

/// Accounts for the due times that the job's present triggers have had.
void close_times(State& state, Slot& slot) {
  is_shared(state, slot.job) ? keep_former(state, slot) : miss_until(state, slot, state.now.wall);
}

void change_job(State& state, Slot& slot, const Job& job) {
  const Instant now = state.now.wall;
  const bool same = same_times(slot.job, job);
  catch_up(state, slot);
  if (!same) close_times(state, slot);
  if (slot.job.policy().enabled && !job.policy().enabled) cancel_waiting(state, job.name(), "the job was disabled");

  if (is_shared(state, slot.job) && !is_shared(state, job)) {
    cancel_waiting(state, job.name(), "the job left the cluster");
    release_hooks(state, job.name(), state.memory.next_id);
  }
  // Another host may have had the edit first, and have moved the new triggers on.
  const bool is_idle = may_claim(state, job.name()) && state.runs.named(RunKind::job, job.name()).empty();
  if (!same && is_idle && share_of(state, job.name()).standing == Share::Standing::current)
    ask_again(state, job.name());

  JobSnapshot past = snapshot(slot);
  if (slot.job.policy().hooks != job.policy().hooks) {
    past.memory.hook_memory.hooks.clear();
    past.memory.hook_failure.clear();
  }
  const bool joins_fleet = !is_shared(state, slot.job) && is_shared(state, job);
  state.jobs.replace(slot, job);
  carry_over(slot, std::move(past), now);
  redefine_runs(state, job.name(), job);
  state.save(slot);
  load(state, slot, [&] {
    if (!same) restart_times(state, slot);
    if (joins_fleet && slot.memory().pause) pause_job(state, slot, *slot.memory().pause);
    release_delays(state, slot, now);
  });
}

void remove_job(State& state, Slot& slot) {
  const std::string name{slot.job.name()};
  close_times(state, slot);
  cancel_waiting(state, name, "the job was removed");
  redefine_runs(state, name, slot.job);
  StoredJob stored{name, encode_job(snapshot(slot)), state.now.wall};
  state.changes.writes.jobs.push_back(stored);
  state.vanished[name] = std::move(stored);
  state.wake(slot, never);
  state.jobs.erase(slot);
}

void note_edit(State& state, std::string_view job) {
  if (find_share(state, job) == nullptr) return;
  ++state.fleet.edition;
  state.fleet.unsaved.emplace(job);
}

}  // namespace

void skip_times(Slot& slot, Instant now, std::string_view host) {
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    const Cursor cursor = slot.cursor(trigger);
    const DueTimes times{slot.job, trigger, cursor, host};
    if (const auto last = times.last_passed(now - 1us)) {
      slot.set_cursor(trigger, cursor.phase == Cursor::Phase::fresh ? Cursor{now} : times.past(*last));
    }
  }
}

void restore_jobs(State& state, std::vector<StoredJob> stored, std::vector<Job> jobs) {
  for (Job& job : jobs) {
    Slot& slot = state.jobs.insert(std::move(job));
    slot.reset_cursors({slot.since()});
  }
  for (StoredJob& row : stored) {
    if (Slot* slot = state.jobs.find(row.name)) {
      load(state, *slot, [&] { carry_over(*slot, decode_job(row.name, row.state), state.now.wall); });
    } else {
      row.vanished = row.vanished.value_or(state.now.wall);
      state.vanished[row.name] = row;
    }
  }
  state.jobs.each([&](Slot& slot) {
    if (slot.wake == never) load(state, slot, [] {});
  });
}

void apply_changes(State& state, const JobChanges& changes) {
  for (const std::string& name : changes.removed) {
    if (Slot* slot = state.jobs.find(name)) remove_job(state, *slot);
    note_edit(state, name);
  }
  for (const auto* jobs : {&changes.changed, &changes.added}) {
    for (const Job& job : *jobs) {
      Slot* slot = state.jobs.find(job.name());
      slot != nullptr ? change_job(state, *slot, job) : add_job(state, job, changes.at);
      note_edit(state, job.name());
      state.last_edit = state.now.wall;
    }
  }
  // A mass change comes in slices, and a sync for each would only be in the way.
  const bool defines = !changes.changed.empty() || !changes.added.empty();
  if (defines && std::exchange(state.last_change, changes.at) != changes.at) state.unsaved_memory = true;
}

void take_shared_state(State& state, Slot& slot, JobSnapshot shared, const Share& share) {
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    const TriggerKind kind = slot.job.triggers()[trigger].kind;
    // It follows the runs of this host.
    if (kind == TriggerKind::after) continue;
    const auto kept = find_cursor(shared, slot.job, trigger);
    const bool is_kept = kept != shared.cursors.end();
    const Cursor cursor = is_kept ? kept->second : Cursor{slot.since()};
    const DueTimes times{slot.job, trigger, cursor, ""};
    const auto last = is_kept && kind == TriggerKind::fixed_delay ? std::nullopt : times.last_passed(share.accounted);
    slot.set_cursor(trigger, last ? times.past(*last) : cursor);
  }
  const JobMemory own = std::exchange(slot.remember(), std::move(shared.memory));
  JobMemory& memory = slot.remember();
  if (memory.gap) {
    // Until the record comes as news, this host may not know its own number for it.
    memory.gap->key.id = own.gap && own.gap->due == memory.gap->due ? own.gap->key.id : 0;
    memory.gap->job = slot.job.name();
  }
  memory.since = own.since;
  memory.hook_failure = own.hook_failure;
  memory.fault = own.fault;
  if (share.pause && share.pause->until.value_or(never) > share.accounted) memory.pause = share.pause;
  slot.last_success = shared.last_success;
  if (!share.holder) release_delays(state, slot, state.now.wall);
  slot.tidy();
}

bool would_run_at_once(const State& state, const Job& job, Instant now) {
  Slot trial;
  trial.job = job;
  trial.reset_cursors({now});
  const Slot* slot = state.jobs.find(job.name());
  const auto vanished = state.vanished.find(std::string{job.name()});
  if (slot != nullptr) carry_over(trial, snapshot(*slot), now);
  if (vanished != state.vanished.end()) carry_over(trial, decode_job(job.name(), vanished->second.state), now);
  take_up_again(trial, now, state.options.host);
  return view_of(state, trial, now).next.value_or(never) <= now;
}

}  // namespace schedulerd
