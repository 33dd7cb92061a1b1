#include "common/engine/reactions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/engine/admission.hpp"
#include "common/engine/hook_job.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

/// Enough that a handful of runs that end together all reach a hook, and too few to pile up behind one that hangs.
constexpr std::size_t most_waiting_calls = 4;
constexpr std::size_t most_submission_names = 10'000;

/// The hooks of one job, or of the submissions of one name.
class HookCaller {
 public:
  HookCaller(State& state, Job job, HookMemory& memory, RunKind about)
      : state_(state), job_(std::move(job)), memory_(memory), about_(about) {
    memory_.hooks.resize(hooks().size());
  }

  void run_ended(const Record& record, std::string_view output_tail) {
    const bool failed = is_failure(record.outcome);
    const bool succeeded = record.outcome == Outcome::succeeded;
    const std::string text = fmt::format("run {} {}", record.key.id, describe(record));
    const auto tell = [&](HookEvent event, std::string_view name, bool applies, std::string_view prefix = "") {
      return extend_streaks(event, applies,
                            {name, record, fmt::format("{}{}", prefix, text), output_tail, state_.options.host});
    };
    if (failed || succeeded) {
      const bool told = tell(HookEvent::failure, "failure", failed);
      tell(HookEvent::success, "success", succeeded);
      tell(HookEvent::recovery, "recovery", succeeded && memory_.alerted, "recovered: ");
      memory_.alerted = failed ? memory_.alerted || told || !has(HookEvent::failure) : memory_.alerted && recovering();
    }
    tell(HookEvent::output, "output", record.output_bytes > 0);
  }

  void alarm(const Alert& alarm) {
    for (std::size_t index = 0; index < hooks().size(); ++index) {
      if (hooks()[index].event != HookEvent::failure) continue;
      memory_.alerted |= call(index, {alarm.event, alarm.record, alarm.text, "", state_.options.host});
    }
  }

 private:
  const std::vector<Hook>& hooks() const { return job_.policy().hooks; }
  bool has(HookEvent event) const { return std::ranges::count(hooks(), event, &Hook::event) > 0; }

  /// Whether an `onRecovery` still waits for its streak.
  bool recovering() const {
    for (std::size_t index = 0; index < hooks().size(); ++index) {
      if (hooks()[index].event == HookEvent::recovery && memory_.hooks[index].streak < hooks()[index].after)
        return true;
    }
    return false;
  }

  bool extend_streaks(HookEvent event, bool applies, const Tidings& tidings) {
    bool called = false;
    for (std::size_t index = 0; index < hooks().size(); ++index) {
      const Hook& hook = hooks()[index];
      if (hook.event != event) continue;
      std::int64_t& streak = memory_.hooks[index].streak;
      streak = applies ? streak + 1 : 0;
      if (event == HookEvent::recovery ? streak == hook.after : streak >= hook.after) called |= call(index, tidings);
    }
    return called;
  }

  bool call(std::size_t index, const Tidings& tidings) {
    const Hook& hook = hooks()[index];
    const Instant now = state_.now.wall;
    std::optional<Instant>& last = memory_.hooks[index].last_called;
    if (hook.at_most_every > 0us && last && now - *last < hook.at_most_every) return false;
    last = now;

    // A user's calls count against their own pool, so that they cannot fill one that others need.
    const bool owned = !owner_of(job_.name()).empty();
    const std::string pool = owned ? job_.policy().pool : about_ == RunKind::job ? "" : Pools::for_hooks;
    Run& run = open_run(state_, hook_job(job_, hook, tidings, pool), Cause::hook, now);
    if (about_ == RunKind::submission) {
      enqueue(state_, run);
      return true;
    }
    run.hook = static_cast<int>(index);
    // The hooks of a cluster job wait for its claim, so that only one host calls them.
    if (is_shared(state_, job_) && !share_of(state_, job_.name()).holder) run.leave = Run::Leave::deferred;
    hold(state_, run);
    drop_surplus(run.hook);
    release_behind(state_, RunKind::hook, job_.name());
    return true;
  }

  void drop_surplus(int hook) {
    std::vector<Run*> waiting = state_.runs.of(RunKind::hook, job_.name());
    std::erase_if(waiting, [&](const Run* run) { return run->hook != hook || run->phase != Run::Phase::behind; });
    if (waiting.size() > most_waiting_calls)
      stop(state_, *waiting.front(), Outcome::skipped, "its hook was still busy");
  }

  State& state_;
  Job job_;
  HookMemory& memory_;
  RunKind about_;
};

void hook_ended(State& state, const Record& record) {
  if (!is_failure(record.outcome)) state.changes.writes.dropped.push_back(record.key);
  Slot* slot = state.jobs.find(record.job);
  if (slot == nullptr) return;
  std::string trouble;
  if (is_failure(record.outcome)) trouble = fmt::format("hook {} {}", record.key.id, describe(record));
  if (record.outcome == Outcome::skipped) trouble = "a hook is too slow for its job, and calls of it are dropped";
  if (trouble == slot->memory().hook_failure) return;
  slot->remember().hook_failure = std::move(trouble);
  state.save(*slot);
}

void submission_ended(State& state, const Conclusion& conclusion) {
  const Run& run = conclusion.run;
  if (run.job.policy().hooks.empty()) return;
  if (state.submission_hooks.size() >= most_submission_names) state.submission_hooks.clear();
  HookCaller{state, run.job, state.submission_hooks[run.record.job], RunKind::submission}.run_ended(
      run.record, conclusion.output_tail);
}

void count_outcome(State& state, Slot& slot, const Record& record) {
  if (record.outcome == Outcome::succeeded) {
    slot.last_success = std::min(*record.finished, state.now.wall);
    if (slot.memory() == JobMemory{}) return;
    JobMemory& memory = slot.remember();
    memory.failures = 0;
    memory.overdue = false;
    memory.expected_from.reset();
    memory.failing.clear();
    memory.missed.clear();
    if (record.reason.empty()) memory.fault.clear();
  } else if (is_failure(record.outcome)) {
    JobMemory& memory = slot.remember();
    ++memory.failures;
    memory.missed.clear();
    memory.failing = fmt::format("{} {}", run_label(record), describe(record));
    if (slot.job.policy().on_error == OnError::pause && !memory.pause) {
      pause_job(state, slot, {.by = "onError", .reason = memory.failing, .since = state.now.wall});
    }
  }
}

bool follows(const Trigger& trigger, const Record& record) {
  if (trigger.kind != TriggerKind::after || trigger.after_job != record.job) return false;
  if (trigger.after_on == AfterOn::any) return true;
  return trigger.after_on == AfterOn::success ? record.outcome == Outcome::succeeded : is_failure(record.outcome);
}

void arm_follower(State& state, Slot& follower, const Record& record) {
  if (!follower.job.policy().enabled) return;
  for (std::size_t index = 0; index < follower.job.triggers().size(); ++index) {
    if (!follows(follower.job.triggers()[index], record)) continue;
    if (follower.cursor(index).phase == Cursor::Phase::going) {
      record_gap(state, follower, {state.now.wall, state.now.wall}, Cause::after, Outcome::skipped,
                 "it was already due after an earlier run");
    } else {
      arm(state, follower, index);
    }
  }
  catch_up(state, follower);
}

void job_ended(State& state, const Conclusion& conclusion) {
  const Record& record = conclusion.run.record;
  const bool told_as_lost = conclusion.run.leave == Run::Leave::forfeited && record.outcome != Outcome::succeeded;
  if (record.outcome == Outcome::skipped || told_as_lost) return;
  if (Slot* slot = state.jobs.find(record.job)) {
    count_outcome(state, *slot, record);
    if (!slot->job.policy().hooks.empty()) {
      HookCaller{state, slot->job, slot->remember().hook_memory, RunKind::job}.run_ended(record,
                                                                                         conclusion.output_tail);
    }
  }
  for (const JobId follower : state.jobs.followers(record.job)) arm_follower(state, state.jobs.at(follower), record);
}

/// Whether the end of a run can change when the job next needs attention.
bool depends_on_ends(const Job& job) {
  return job.policy().expect_success_every || job.policy().scope == Scope::cluster ||
         std::ranges::count(job.triggers(), TriggerKind::fixed_delay, &Trigger::kind) > 0;
}

/// Writes the final record, and reacts to it.
void react(State& state, const Conclusion& conclusion) {
  const Record& record = conclusion.run.record;
  const RunKind kind = conclusion.run.kind();
  notify_ended(state, record, conclusion.output_tail, "");
  const std::size_t written = state.changes.writes.records.size();
  state.changes.writes.records.push_back({record, "", true});

  const auto fault = guarded(state, Stage::react, record.job, [&] {
    if (kind == RunKind::hook) hook_ended(state, record);
    if (kind == RunKind::submission) submission_ended(state, conclusion);
    if (kind == RunKind::job) job_ended(state, conclusion);
  });
  if (fault) {
    std::string& reason = state.changes.writes.records[written].record.reason;
    reason += reason.empty() ? *fault : "; " + *fault;
  }

  // Outside the boundary, since the job's schedule goes on whatever its reactions did.
  if (kind == RunKind::submission) return;
  if (kind == RunKind::job || conclusion.run.hook >= 0) release_behind(state, kind, record.job);
  if (Slot* slot = kind == RunKind::job ? state.jobs.find(record.job) : nullptr) {
    release_delays(state, *slot, std::min(*record.finished, state.now.wall));
    state.save(*slot);
    if (depends_on_ends(slot->job)) plan(state, *slot);
  }
}

void react(State& state, const Alert& alarm) {
  const std::string& name = alarm.record.job;
  if (alarm.event != "missed") notify(state, Notice::Level::warning, name, alarm.record.key.id, alarm.text);
  Slot* slot = state.jobs.find(name);
  if (slot == nullptr || slot->job.policy().hooks.empty()) return;
  const auto fault = guarded(state, Stage::react, name, [&] {
    HookCaller{state, slot->job, slot->remember().hook_memory, RunKind::job}.alarm(alarm);
  });
  if (fault) record_fault(state, name, *fault);
  state.save(*slot);
}

}  // namespace

void settle(State& state) {
  while (true) {
    if (!state.conclusions.empty()) {
      std::list<Conclusion> first;
      first.splice(first.end(), state.conclusions, state.conclusions.begin());
      react(state, first.front());
    } else if (!state.alarms.empty()) {
      react(state, state.alarms.front());
      state.alarms.pop_front();
    } else if (!launch_next(state)) {
      return;
    }
  }
}

}  // namespace schedulerd
