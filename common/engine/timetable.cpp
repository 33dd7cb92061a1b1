#include "common/engine/timetable.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/engine/admission.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/former.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reservation.hpp"
#include "common/engine/turn.hpp"

namespace schedulerd {
namespace {

constexpr Duration rest_after_fault = 1s;

std::string pause_reason(const Pause& pause) {
  return fmt::format("paused by {}{}{}", pause.by, pause.reason.empty() ? "" : ": ", pause.reason);
}

std::string absence_reason(const State& state, const Slot& slot, Instant due) {
  if (is_shared(state, slot.job)) return fleet_absence(state, due);
  return std::string{due <= state.absence.until ? state.absence.reason
                                                : "the machine was asleep or the daemon was held up"};
}

/// Moves the cursors, and takes out the due time that `reschedule` has moved elsewhere.
void accept(State& state, Slot& slot, Passed& passed) {
  if (!passed.span()) return;
  for (std::size_t trigger = 0; trigger < passed.cursors.size(); ++trigger)
    slot.set_cursor(trigger, passed.cursors[trigger]);
  if (slot.memory().move.drops_next) {
    slot.remember().move.drops_next = false;
    passed.drop_first();
  }
  state.save(slot);
}

/// Adds the rescheduled time, if that has come.
void take_move(State& state, Slot& slot, Passed& passed, Instant until) {
  if (slot.memory().move.to.value_or(never) > until) return;
  const Instant time = *std::exchange(slot.remember().move.to, std::nullopt);
  auto* const place = std::ranges::lower_bound(passed.recent, time, {}, &Due::time);
  if (place != passed.recent.end() && place->time == time) {
    *place = Due{time};
  } else {
    passed.recent.insert(place, Due{time});
  }
  state.save(slot);
}

void skip_until(State& state, Slot& slot, Instant until, std::string reason) {
  if (const auto span = pass_over(state, slot, until).span()) {
    record_gap(state, slot, *span, Cause::schedule, Outcome::skipped, std::move(reason));
  }
}

void start(State& state, Slot& slot, const Due& due) {
  const Policy& policy = slot.job.policy();
  const Candidate request{
      .due = due.time,
      .cause = cause_of(due),
      // A job that reschedules itself may outlast the delay that it asked for, and skipping would end its schedule.
      .overlap = overlap_of(slot.job, due.trigger != nullptr ? due.trigger->kind : TriggerKind::fixed_rate),
      .backlog = due.fate == Due::Fate::runs_late && policy.misfire == Misfire::all,
      .paces = hold_delays(slot, due.trigger != nullptr ? std::optional{due.time} : std::nullopt),
      .reserved = is_reserved(state, due) && !is_shared(state, slot.job)};
  Result<RunId> run = Error{};
  const auto fault = guarded(state, Stage::admit, slot.job.name(), [&] { run = admit(state, slot, request); });
  if (run) {
    if (slot.memory().gap) slot.remember().gap.reset();
    return;
  }
  record_gap(state, slot, {due.time, due.time}, request.cause, fault ? Outcome::launch_failed : Outcome::skipped,
             fault.value_or(run.error().message));
  release_delays(state, slot, due.fate == Due::Fate::runs_late ? state.now.wall : due.time);
}

void run_or_record(State& state, Slot& slot, const Passed& passed) {
  std::optional<Record> missed;
  const auto miss = [&](DueSpan span, Cause cause) {
    record_gap(state, slot, span, cause, Outcome::missed, absence_reason(state, slot, span.first));
    missed = slot.memory().gap;
  };
  bool replaced = false;
  if (passed.older) miss(*passed.older, Cause::schedule);
  for (const Due& due : passed.recent) {
    if (due.fate == Due::Fate::missed) {
      miss({due.time, due.time}, cause_of(due));
      // A delay that has lost its place to other triggers counts from now, or its next time would have passed too.
      if (due.trigger != nullptr && due.time + due.trigger->interval <= state.now.wall) hold_delays(slot, due.time);
    } else if (due.fate == Due::Fate::excluded) {
      record_gap(state, slot, {due.time, due.time}, cause_of(due), Outcome::skipped,
                 fmt::format("excluded by {}", in_quotes(exclusion_at(*due.trigger, due.time)->first->text())));
    } else {
      start(state, slot, due);
      replaced = true;
    }
  }
  if (missed && !replaced) {
    slot.remember().missed = describe(*missed);
    state.alarms.push_back({"missed", *missed, describe(*missed)});
  }
}

void account_for_due_times(State& state, Slot& slot, Instant now) {
  if (const std::optional<Pause> pause = slot.memory().pause) {
    const Instant end = pause->until.value_or(never);
    skip_until(state, slot, std::min(now, end - 1us), pause_reason(*pause));
    if (end > now) return;
    slot.remember().pause.reset();
    state.save(slot);
    notify(state, Notice::Level::info, slot.job.name(), 0, "its pause is over");
  }
  if (const auto moved = slot.memory().move.to) {
    skip_until(state, slot, std::min(now, *moved - 1us), fmt::format("rescheduled to {}", format_utc(*moved)));
  }
  Passed passed = passed_until(slot, now, true, state.options.host);
  accept(state, slot, passed);
  take_move(state, slot, passed, now);
  decide_fates(passed, slot.job.policy(), now);
  run_or_record(state, slot, passed);
  release_delays(state, slot, now);
}

Instant overdue_time(const Slot& slot) {
  const auto& expected = slot.job.policy().expect_success_every;
  return expected && !slot.memory().overdue ? slot.success_expected_from() + *expected : never;
}

void check_overdue(State& state, Slot& slot) {
  const Instant time = overdue_time(slot);
  if (time > state.now.wall) return;
  slot.remember().overdue = true;
  state.save(slot);
  const Record record{
      .job = std::string{slot.job.name()},
      .due = time,
  };
  state.alarms.push_back({"overdue", record, overdue_message(slot)});
}

Instant next_wake(const State& state, const Slot& slot) {
  const JobMemory& memory = slot.memory();
  const Instant pause_ends = memory.pause ? memory.pause->until.value_or(never) : never;
  if (!slot.job.policy().enabled) return pause_ends;
  return std::min(
      {pause_ends, memory.move.to.value_or(never), overdue_time(slot), first_due(slot, state.options.host).first});
}

void decide_for_fleet(State& state, Slot& slot) {
  if (turn_at(state, slot, next_wake(state, slot)) > state.now.wall) return;
  const Instant until = take_turn(state, slot);
  account_for_formers(state, slot.job.name());
  account_for_due_times(state, slot, until);
  share_of(state, slot.job.name()).decided = until;
  check_overdue(state, slot);
}

void impose_pause(State& state, Slot& slot, Pause pause) {
  const std::string reason = pause_reason(pause);
  const bool is_over = pause.until.value_or(never) <= state.now.wall;
  slot.remember().pause = std::move(pause);
  if (!is_over) {
    notify(state, Notice::Level::info, slot.job.name(), 0, reason);
    cancel_waiting(state, slot.job.name(), reason);
  }
  state.save(slot);
  plan(state, slot);
}

}  // namespace

void job_wakes(State& state, Slot& slot) {
  const std::string known_fault = slot.memory().fault;
  const auto fault = guarded(state, Stage::plan, slot.job.name(), [&] {
    if (is_shared(state, slot.job)) {
      decide_for_fleet(state, slot);
    } else if (slot.job.policy().enabled) {
      account_for_due_times(state, slot, state.now.wall);
      check_overdue(state, slot);
    } else if (slot.memory().pause && slot.memory().pause->until.value_or(never) <= state.now.wall) {
      resume_job(state, slot, "its time limit");
    }
    plan(state, slot);
  });
  if (!fault) return;
  // The cursors still have what was due, and misfire sees to it once the fault has gone.
  if (*fault != known_fault) record_fault(state, slot.job.name(), *fault);
  state.wake(slot, state.now.wall + rest_after_fault);
}

void catch_up(State& state, Slot& slot) {
  if (state.is_attached() && slot.wake <= state.now.wall) job_wakes(state, slot);
}

void plan(State& state, Slot& slot) {
  const Instant due = next_wake(state, slot);
  state.wake(slot, is_shared(state, slot.job) ? turn_at(state, slot, due) : due);
}

Passed pass_over(State& state, Slot& slot, Instant until) {
  Passed passed = passed_until(slot, until, false, state.options.host);
  accept(state, slot, passed);
  take_move(state, slot, passed, until);
  release_delays(state, slot, until);
  return passed;
}

void miss_until(State& state, Slot& slot, Instant until) {
  if (!slot.job.policy().enabled) return;
  if (const std::optional<Pause> pause = slot.memory().pause) {
    skip_until(state, slot, std::min(until, pause->until.value_or(never) - 1us), pause_reason(*pause));
  }
  if (const auto span = pass_over(state, slot, until).span()) {
    record_gap(state, slot, *span, Cause::schedule, Outcome::missed, absence_reason(state, slot, span->first));
  }
}

void arm(State& state, Slot& slot, std::size_t trigger) {
  const Trigger& fields = slot.job.triggers()[trigger];
  slot.set_cursor(trigger, {state.now.wall + fields.initial_delay, Cursor::Phase::going});
  if (!DueTimes{slot.job, trigger, slot.cursor(trigger), state.options.host}.first()) {
    slot.set_cursor(trigger, {state.now.wall, Cursor::Phase::spent});
  }
  state.save(slot);
  plan(state, slot);
}

bool hold_delays(Slot& slot, std::optional<Instant> due) {
  bool any = false;
  for (std::size_t index = 0; index < slot.job.triggers().size(); ++index) {
    const Trigger& trigger = slot.job.triggers()[index];
    if (trigger.kind != TriggerKind::fixed_delay) continue;
    if (due && slot.cursor(index) != Cursor{*due + trigger.interval, Cursor::Phase::going}) continue;
    slot.set_cursor(index, {{}, Cursor::Phase::held});
    any = true;
  }
  return any;
}

void release_delays(State& state, Slot& slot, Instant end) {
  for (std::size_t index = 0; index < slot.job.triggers().size(); ++index) {
    if (slot.cursor(index).phase != Cursor::Phase::held) continue;
    if (slot.memory().move.to || std::ranges::any_of(state.runs.of(RunKind::job, slot.job.name()), &Run::paces)) return;
    slot.set_cursor(index, {end + slot.job.triggers()[index].interval, Cursor::Phase::going});
    state.save(slot);
  }
}

void pause_job(State& state, Slot& slot, Pause pause) {
  if (is_shared(state, slot.job)) {
    pause.elapsed = false;
    Share& share = share_of(state, slot.job.name());
    share.pause = pause;
    share.pause_untold = true;
    offer_soon(state, slot.job.name());
  }
  impose_pause(state, slot, std::move(pause));
}

void resume_job(State& state, Slot& slot, std::string_view by) {
  if (!slot.memory().pause) return;
  notify(state, Notice::Level::info, slot.job.name(), 0, fmt::format("resumed by {}", by));
  Pause ended = *slot.memory().pause;
  ended.until = state.now.wall;
  // The host whose turn it is accounts for the times that passed meanwhile.
  if (is_shared(state, slot.job)) return pause_job(state, slot, std::move(ended));
  if (slot.job.policy().enabled) skip_until(state, slot, state.now.wall, pause_reason(ended));
  slot.remember().pause.reset();
  state.save(slot);
  plan(state, slot);
}

void take_pause(State& state, std::string_view job, const SharedPause& shared) {
  Share& share = share_of(state, job);
  if (share.pause_untold || shared.version <= share.pause_version) return;
  share.pause_version = shared.version;
  state.fleet.unsaved.emplace(job);
  const std::optional<Pause> pause = decode_pause(shared.text);
  if (std::exchange(share.pause, pause) == pause) return;
  Slot* slot = state.jobs.find(job);
  if (slot == nullptr || !is_shared(state, slot->job)) return;
  impose_pause(state, *slot, *pause);
}

void lose_touch(State& state, std::string_view job) {
  ask_again(state, job);
  for (Run* run : state.runs.of(RunKind::job, job)) {
    if (run->phase == Run::Phase::launched && !run->is_live()) defer(state, *run);
  }
  if (Slot* slot = state.jobs.find(job)) plan(state, *slot);
}

void reschedule_job(State& state, Slot& slot, Instant due, bool elapsed) {
  Move& move = slot.remember().move;
  const Trigger* next = first_due(slot, state.options.host).second;
  if (!move.to) move.drops_next = next != nullptr && next->kind != TriggerKind::fixed_delay;
  move.to = due;
  move.elapsed = elapsed;
  hold_delays(slot, std::nullopt);
  if (is_shared(state, slot.job)) {
    share_of(state, slot.job.name()).changed = true;
    offer_soon(state, slot.job.name());
  }
  notify(state, Notice::Level::info, slot.job.name(), 0, fmt::format("rescheduled to {}", format_utc(due)));
  state.save(slot);
  plan(state, slot);
}

}  // namespace schedulerd
