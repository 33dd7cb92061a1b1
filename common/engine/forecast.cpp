#include "common/engine/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/engine/misfire.hpp"

namespace schedulerd {
namespace {

/// Bounds the search of a trigger whose times are all excluded.
constexpr int most_exclusions_passed = 5'000;

/// A cursor from which the trigger gives its times after `time`, though those may lie behind its own.
Cursor cursor_before(const Slot& slot, std::string_view host, Instant now, std::size_t index, Instant time) {
  const Trigger& trigger = slot.job.triggers()[index];
  Cursor cursor = slot.cursor(index);
  if (cursor.phase == Cursor::Phase::held) {
    return {slot.memory().move.to.value_or(now) + trigger.interval, Cursor::Phase::going};
  }
  if (time >= now) return cursor;
  if (trigger.kind == TriggerKind::cron || trigger.kind == TriggerKind::at) return {time - trigger.jitter};
  if (trigger.kind == TriggerKind::fixed_rate && cursor.phase == Cursor::Phase::going) {
    const Instant first = DueTimes{slot.job, index, {slot.since()}, host}.first().value_or(cursor.mark);
    cursor.mark -= std::max(cursor.mark - first, Duration{}) / trigger.interval * trigger.interval;
  }
  return cursor;
}

/// What keeps a job's due times from running, besides exclusions.
struct Obstacles {
  Instant from = never;
  Instant until = never;
  Instant dropped = never;
};

Obstacles obstacles_of(const Slot& slot, std::string_view host) {
  const JobMemory& memory = slot.memory();
  const Instant first = memory.move.to || memory.move.drops_next ? first_due(slot, host).first : never;
  Obstacles obstacles{.dropped = memory.move.drops_next ? first : never};
  if (memory.move.to) obstacles = {first, *memory.move.to, obstacles.dropped};
  if (memory.pause) {
    obstacles.from = std::min(obstacles.from, memory.pause->since);
    obstacles.until = std::max(memory.move.to.value_or(Instant::min()), memory.pause->until.value_or(never));
  }
  return obstacles;
}

void add_times(std::vector<Instant>& found, const DueTimes& times, const Trigger& trigger, const Obstacles& obstacles,
               Instant after, Instant until, std::size_t limit) {
  const auto first_after = [&](Instant time) { return times.after(times.last_passed(time).value_or(Instant::min())); };
  auto nominal = first_after(after);
  for (int passed = 0; nominal && limit > 0 && passed < most_exclusions_passed;) {
    const Instant time = times.jittered(*nominal);
    if (time > until) return;
    if (time >= obstacles.from && time < obstacles.until) {
      if (obstacles.until == never) return;
      nominal = first_after(obstacles.until - 1us);
    } else if (const auto exclusion = exclusion_at(trigger, time)) {
      nominal = first_after(std::max(exclusion->second - 1us, time));
      ++passed;
    } else {
      if (time != obstacles.dropped) found.push_back(time), --limit;
      nominal = times.after(*nominal);
      passed = 0;
    }
  }
}

/// `cursor_of` gives each trigger's cursor.
std::vector<Instant> times_from(const Slot& slot, std::string_view host, auto cursor_of, Instant after, Instant until,
                                std::size_t limit) {
  std::vector<Instant> found;
  if (!slot.job.policy().enabled) return found;
  const Obstacles obstacles = obstacles_of(slot, host);
  for (std::size_t index = 0; index < slot.job.triggers().size(); ++index) {
    add_times(found, {slot.job, index, cursor_of(index), host}, slot.job.triggers()[index], obstacles, after, until,
              limit);
  }
  const auto moved = slot.memory().move.to;
  if (moved && *moved > after && *moved <= until && *moved >= obstacles.until) found.push_back(*moved);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  found.resize(std::min(found.size(), limit));
  return found;
}

bool is_finished(const Slot& slot, Instant now) {
  for (std::size_t index = 0; index < slot.job.triggers().size(); ++index) {
    const Trigger& trigger = slot.job.triggers()[index];
    const bool waits = trigger.kind == TriggerKind::boot || trigger.kind == TriggerKind::after ||
                       slot.cursor(index).phase == Cursor::Phase::held;
    if (waits && (!trigger.end_at || trigger.end_at->end_in(trigger.zone) > now)) return false;
  }
  return !slot.job.triggers().empty() && first_due(slot, "").first == never;
}

JobState state_of(const Slot& slot, const JobView& view, Instant now) {
  const auto triggers = slot.job.triggers();
  const auto is_off = [](const Trigger& trigger) { return trigger.kind == TriggerKind::off; };
  if (!slot.job.policy().enabled) return JobState::disabled;
  if (view.pause) return JobState::paused;
  if (view.running > 0) return JobState::running;
  if (view.next || view.waiting > 0) return JobState::scheduled;
  if (!triggers.empty() && std::ranges::all_of(triggers, is_off)) return JobState::disabled;
  return is_finished(slot, now) ? JobState::finished : JobState::scheduled;
}

void add_troubles(std::vector<Trouble>& troubles, const Slot& slot) {
  const JobMemory& memory = slot.memory();
  const auto add = [&](std::string_view kind, const std::string& message) {
    if (!message.empty()) troubles.push_back({kind, std::string{slot.job.name()}, message});
  };
  if (!slot.job.policy().enabled) return;
  add("failing",
      memory.failures > 1 ? fmt::format("{} ({} in a row)", memory.failing, memory.failures) : memory.failing);
  add("missed", memory.missed);
  if (memory.overdue) add("overdue", overdue_message(slot));
  add("hook", memory.hook_failure);
  add("internal", memory.fault);
}

}  // namespace

std::string_view name_of(JobState state) {
  static constexpr std::array<std::string_view, 5> names{"scheduled", "running", "paused", "disabled", "finished"};
  return names.at(static_cast<std::size_t>(state));
}

std::pair<Instant, const Trigger*> first_due(const Slot& slot, std::string_view host) {
  std::pair<Instant, const Trigger*> first{never, nullptr};
  for (std::size_t index = 0; index < slot.job.triggers().size(); ++index) {
    const DueTimes times{slot.job, index, slot.cursor(index), host};
    const auto nominal = times.first();
    const Instant time = nominal ? times.jittered(*nominal) : never;
    if (time < first.first) first = {time, &slot.job.triggers()[index]};
  }
  return first;
}

Forecast forecast_of(const State& state, const Slot& slot) {
  return [copy = std::make_shared<const Slot>(slot.copy()), host = std::string_view{state.options.host},
          now = state.now.wall](Instant after, Instant until, std::size_t limit) {
    const auto cursor_of = [&](std::size_t index) { return cursor_before(*copy, host, now, index, after); };
    return times_from(*copy, host, cursor_of, after, until, limit);
  };
}

JobView view_of(const State& state, const Slot& slot, Instant now) {
  JobView view{.job = slot.job, .pause = slot.memory().pause, .failures = slot.memory().failures};
  const auto cursor_of = [&](std::size_t index) { return slot.cursor(index); };
  if (const auto next = times_from(slot, state.options.host, cursor_of, Instant::min(), never, 1); !next.empty())
    view.next = next[0];
  if (slot.last_success != Instant::min()) view.last_success = slot.last_success;
  for (const RunId id : state.runs.named(RunKind::job, slot.job.name())) {
    ++(state.runs.find(id)->phase == Run::Phase::launched ? view.running : view.waiting);
  }
  if (const Share* share = find_share(state, slot.job.name())) {
    for (const Record& open : share->elsewhere) ++(open.outcome == Outcome::running ? view.running : view.waiting);
    if (view.pause && view.pause->until.value_or(never) <= now) view.pause.reset();
  }
  view.state = state_of(slot, view, now);
  return view;
}

std::vector<Trouble> troubles_of(const State& state, Instant now) {
  std::vector<Trouble> troubles;
  state.jobs.each([&](const Slot& slot) { add_troubles(troubles, slot); });
  for (const auto& [id, run] : state.runs.all()) {
    if (!run.stuck) continue;
    troubles.push_back({"stuck", run.record.job,
                        fmt::format("run {} has lasted {} and holds up the next; it has no timeout", id,
                                    format_roughly(now - run.record.started.value_or(now)))});
  }
  std::ranges::stable_sort(troubles, {}, &Trouble::job);
  return troubles;
}

std::string overdue_message(const Slot& slot) {
  return fmt::format("no success for over {}", format_duration(slot.job.policy().expect_success_every.value_or(0s)));
}

}  // namespace schedulerd
