#include "common/engine/clock_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reservation.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

/// Less than this may come of reading one clock after the other.
constexpr Duration least_step = 10ms;
constexpr std::size_t most_abandoned = 8;

Duration offset_of(Now now) { return now.wall.time_since_epoch() - now.uptime.time_since_epoch(); }

void shift(std::optional<Instant>& time, Duration step) {
  if (time) *time += step;
}

void step_memory(Slot& slot, Duration step, Instant now) {
  if (slot.job.policy().expect_success_every) slot.remember().expected_from = slot.success_expected_from() + step;
  if (slot.since() > now) slot.remember().since = now;
  if (slot.memory() == JobMemory{}) return;
  JobMemory& memory = slot.remember();
  if (memory.pause && memory.pause->elapsed) shift(memory.pause->until, step);
  if (memory.pause) memory.pause->since = std::min(memory.pause->since, now);
  if (memory.move.elapsed) shift(memory.move.to, step);
  for (HookMemory::Entry& hook : memory.hook_memory.hooks) shift(hook.last_called, step);
}

/// A step of this host's clock is nothing to the fleet.
bool has_row(const State& state, const Slot& slot) {
  const Share* share = is_shared(state, slot.job) ? find_share(state, slot.job.name()) : nullptr;
  return share != nullptr && share->version > 0;
}

void step_job(State& state, Slot& slot, Duration step) {
  if (has_row(state, slot)) return;
  step_memory(slot, step, state.now.wall);
  bool moved = slot.memory() != JobMemory{};
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    const Cursor cursor = stepped(slot.job, trigger, slot.cursor(trigger), step, state.now.wall);
    moved |= cursor != slot.cursor(trigger);
    slot.set_cursor(trigger, cursor);
  }
  if (!moved) return;
  state.save(slot);
  plan(state, slot);
}

void step_run(State& state, Run& run, Duration step) {
  withdraw(state, run);
  shift(run.deadline, step);
  if (run.elapsed || run.phase != Run::Phase::delayed) run.ready += step;
  if (run.phase == Run::Phase::delayed && run.record.key.attempt == 1) run.record.due = run.ready;
  enter(state, run);
  state.save(run);
}

void take_step(State& state, Duration step) {
  const Instant before = state.now.wall - step;
  notify(
      state, Notice::Level::warning, "", 0,
      fmt::format("the clock went {} by {}", step < 0us ? "back" : "forward", format_roughly(std::chrono::abs(step))));
  if (-step > longest_trusted_step) {
    std::vector<Instant>& abandoned = state.memory.abandoned;
    if (abandoned.size() == most_abandoned) abandoned.erase(std::ranges::min_element(abandoned));
    abandoned.push_back(std::min(before, state.memory.latest));
  }
  state.jobs.each([&](Slot& slot) { step_job(state, slot, step); });
  for (const RunId id : state.runs.ids()) step_run(state, *state.runs.find(id), step);
  // Until the clock has been compared with the database's again.
  state.fleet.turns.takes_part = false;
  state.fleet.last_step = state.now.uptime;
  state.submission_hooks.clear();
  state.last_edit += state.last_edit == Instant::min() ? 0us : step;
  if (state.mode != State::Mode::starting) drop_reservations(state);
  state.unsaved_memory = true;
}

/// A clock that jumps to about where it once was has been put right: what was due up to there is accounted for.
void rejoin_abandoned(State& state, Instant from) {
  std::optional<Instant> reached;
  std::erase_if(state.memory.abandoned, [&](Instant time) {
    if (time > state.now.wall + longest_trusted_step) return false;
    if (time > from) reached = std::max(reached.value_or(time), time);
    return true;
  });
  if (!reached) return;
  state.jobs.each([&](Slot& slot) {
    if (has_row(state, slot)) return;
    for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
      const Cursor cursor = slot.cursor(trigger);
      if (!follows_wall_clock(slot.job, trigger, cursor) || cursor.mark >= *reached) continue;
      slot.set_cursor(trigger, {*reached, cursor.phase});
      state.save(slot);
    }
    plan(state, slot);
  });
}

}  // namespace

void observe(State& state, Now now) {
  state.now = now;
  EngineMemory& memory = state.memory;
  if (memory.boot.empty()) return;
  const Duration step = offset_of(now) - memory.offset;
  if (std::chrono::abs(step) >= least_step) {
    memory.offset += step;
    take_step(state, step);
    if (step > longest_trusted_step) rejoin_abandoned(state, now.wall - step);
    if (step > 0us) state.absence = {now.wall, "the clock was set forward"};
  }
  memory.latest = now.wall;
}

void observe_start(State& state) {
  EngineMemory& memory = state.memory;
  const Now now = state.now;
  if (memory.boot != state.options.boot) {
    // Across a boot only the wall clock tells how much time has passed. If it says less than none, it was stepped.
    const Duration away = memory.boot.empty() ? 0us : now.wall - memory.latest;
    if (away < 0us) take_step(state, away);
    if (away > longest_trusted_step) rejoin_abandoned(state, memory.latest);
    memory.boot = state.options.boot;
    memory.offset = offset_of(now);
    state.unsaved_memory = true;
  }
  observe(state, now);
  state.absence = {never, "the daemon was not running"};
}

}  // namespace schedulerd
