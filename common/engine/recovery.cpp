#include "common/engine/recovery.hpp"

#include <algorithm>
#include <set>

#include "common/engine/admission.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reservation.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

/// Stands in for a definition that is gone, so that the run's end can still be recorded.
Job nameplate(std::string name) { return Job{Definition{.name = std::move(name)}}; }

void mark_launched(State& state, Run& run, const KnownRun& known) {
  withdraw(state, run);
  if (run.phase != Run::Phase::launched) run.deadline.reset();
  run.phase = Run::Phase::launched;
  if (run.leave == Run::Leave::asked || run.leave == Run::Leave::deferred) run.leave = Run::Leave::needed;
  run.previous.reset();
  run.record.key = known.key;
  run.record.outcome = Outcome::running;
  run.record.started = known.started ? known.started : run.record.started.value_or(known.due);
  enter(state, run);
  state.save(run);
}

/// A run that was launched ahead of its record, or while the store could not be written.
void adopt_unrecorded(State& state, const KnownRun& known) {
  Run run{.record = {.key = known.key, .job = known.job, .due = known.due}, .ready = known.due};
  if (Slot* slot = state.jobs.find(known.job)) {
    run.job = slot->job;
    const Passed passed = passed_until(*slot, known.due, false, state.options.host);
    if (is_shared(state, run.job)) {
      run.record.node = state.memory.member.name;  // Its due time is accounted for in the job's row.
    } else if (!passed.recent.empty() && passed.recent.back().time == known.due) {
      miss_until(state, *slot, known.due - 1us);
      pass_over(state, *slot, known.due);
      run.paces = hold_delays(*slot, known.due);
      for (Run* earlier : state.runs.of(RunKind::job, known.job)) {
        if (earlier->phase == Run::Phase::delayed) supersede(state, *earlier, run_label(run.record));
      }
      plan(state, *slot);
    }
  }
  if (!run.job) run.job = nameplate(known.job);
  mark_launched(state, state.runs.insert(std::move(run)), known);
}

void adopt(State& state, std::vector<KnownRun> known) {
  std::ranges::sort(known, {}, &KnownRun::key);
  const RunId first_unrecorded = state.memory.next_id;
  if (!known.empty()) state.memory.next_id = std::max(first_unrecorded, known.back().key.id + 1);
  for (const KnownRun& attempt : known) {
    Run* run = state.runs.find(attempt.key.id);
    if (run == nullptr) {
      if (attempt.key.id >= first_unrecorded) adopt_unrecorded(state, attempt);
    } else if (attempt.key >= run->record.key) {
      if (attempt.key > run->record.key) state.changes.writes.dropped.push_back(run->record.key);
      mark_launched(state, *run, attempt);
      if (!run->stop_reason.empty()) state.changes.stops.push_back(attempt.key);
    }
  }
}

/// `run` was handed over, and the runner has never heard of it.
void settle_unknown(State& state, Run& run, bool same_runner) {
  if (!same_runner) {
    end_attempt(state, run,
                {.kind = Ending::Kind::lost,
                 .finished = state.now.wall,
                 .reason = "the runner was killed or the machine went down"});
  } else if (!run.stop_reason.empty()) {
    end_attempt(state, run, {.kind = Ending::Kind::stopped, .finished = state.now.wall});
  } else if (is_shared(state, run.job) && run.kind() == RunKind::job && run.leave != Run::Leave::spared) {
    defer(state, run);
  } else {
    state.changes.launches.push_back({run.record.key, run.job, run.record.due});
  }
}

void lose_reserved(State& state, Slot& slot, Instant until) {
  while (slot.job.policy().pool.empty()) {
    const Instant due = view_of(state, slot, state.now.wall).next.value_or(never);
    if (due > until) break;
    const auto passed = passed_until(slot, due, false, state.options.host).recent;
    if (passed.empty() || passed.back().time != due || !can_be_reserved(passed.back().trigger)) break;
    miss_until(state, slot, due - 1us);
    pass_over(state, slot, due);
    Run& run = open_run(state, slot.job, Cause::schedule, due);
    end_attempt(state, run,
                {.kind = Ending::Kind::lost,
                 .finished = state.now.wall,
                 .reason = "the machine went down at about that time, so it may or may not have started"});
  }
  plan(state, slot);
}

void arm_boot_triggers(State& state, Slot& slot) {
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    if (slot.job.triggers()[trigger].kind != TriggerKind::boot || !slot.job.policy().enabled) continue;
    if (const Cursor unused = slot.cursor(trigger); unused.phase == Cursor::Phase::going) {
      record_gap(state, slot, {unused.mark, unused.mark}, Cause::boot, Outcome::missed, "the machine went down first");
    }
    arm(state, slot, trigger);
  }
}

}  // namespace

void restore_runs(State& state, std::vector<StoredRecord> records) {
  for (StoredRecord& stored : records) {
    Run decoded = decode_run(std::move(stored));
    const Slot* slot = decoded.kind() == RunKind::job ? state.jobs.find(decoded.record.job) : nullptr;
    const bool undefined = !decoded.job && slot == nullptr;
    if (!decoded.job) decoded.job = undefined ? nameplate(decoded.record.job) : slot->job;
    Run& run = state.runs.insert(std::move(decoded));
    enter(state, run);
    if (undefined && run.phase != Run::Phase::launched) {
      stop(state, run, Outcome::launch_failed, "its stored definition is no longer valid");
    }
  }
}

void attach_runner(State& state, std::string_view incarnation, std::span<const KnownRun> known) {
  EngineMemory& memory = state.memory;
  const bool starting = state.mode == State::Mode::starting;
  const bool same_runner = incarnation == memory.incarnation;
  if (state.absence.until == never) state.absence.until = state.now.wall;
  if (state.mode != State::Mode::stopping) state.mode = State::Mode::attached;
  memory.incarnation = incarnation;
  state.unsaved_memory = true;

  adopt(state, {known.begin(), known.end()});
  // There is no telling which of these numbers a process has had, and left output under.
  if (starting && !same_runner && memory.reserved_until) memory.next_id = std::max(memory.next_id, memory.reserved_ids);
  std::set<RunKey> keys;
  for (const KnownRun& attempt : known) keys.insert(attempt.key);
  for (const RunId id : state.runs.ids()) {
    Run& run = *state.runs.find(id);
    // What the last daemon stored as waiting for its claim may have been launched since.
    const bool handed_over = starting ? run.phase == Run::Phase::launched : run.is_live();
    if (handed_over && !keys.contains(run.record.key)) settle_unknown(state, run, same_runner);
  }
  for (const auto& entry : state.fleet.shares) resume_deferred(state, entry.first);
  if (!starting) return;

  if (memory.reserved_until && !same_runner) {
    const Instant until = std::min(*memory.reserved_until, state.now.wall);
    state.jobs.each([&](Slot& slot) {
      if (slot.wake <= until && !is_shared(state, slot.job)) lose_reserved(state, slot, until);
    });
  }
  drop_reservations(state);
  if (std::exchange(memory.booted, state.options.boot) != state.options.boot) {
    state.jobs.each([&](Slot& slot) { arm_boot_triggers(state, slot); });
  }
}

}  // namespace schedulerd
