#include "common/engine/lifecycle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/engine/ledger.hpp"

namespace schedulerd {
namespace {

constexpr Duration stuck_after = 1h;

void change_phase(State& state, Run& run, Run::Phase phase, std::optional<Instant> deadline) {
  withdraw(state, run);
  run.phase = phase;
  run.deadline = deadline;
  enter(state, run);
  state.save(run);
}

std::optional<Instant> start_deadline(const State& state, const Run& run) {
  const auto& timeout = run.job.policy().start_timeout;
  return timeout ? std::optional{state.now.wall + *timeout} : std::nullopt;
}

void conclude(State& state, Run& run, std::string output_tail) {
  withdraw(state, run);
  state.conclusions.push_back({state.runs.extract(run), std::move(output_tail)});
}

Outcome outcome_of(const Run& run, const Ending& ending) {
  switch (ending.kind) {
    case Ending::Kind::timed_out: return Outcome::timed_out;
    case Ending::Kind::stopped: return Outcome::killed;
    case Ending::Kind::launch_failed: return Outcome::launch_failed;
    case Ending::Kind::lost: return Outcome::lost;
    case Ending::Kind::exited: break;
  }
  const std::vector<int>& good = run.job.policy().success_exit_codes;
  return ending.exit_code && std::ranges::count(good, *ending.exit_code) > 0 ? Outcome::succeeded : Outcome::failed;
}

/// The definition under which a failed run is tried again, or no job if it is not.
Job retry_definition(State& state, const Run& run) {
  const Record& record = run.record;
  if (!is_failure(record.outcome) || record.outcome == Outcome::lost || !run.stop_reason.empty() ||
      run.leave == Run::Leave::forfeited || record.key.attempt >= run.job.policy().retry.attempts) {
    return {};
  }
  if (run.kind() != RunKind::job) return run.job;
  const Slot* slot = state.jobs.find(record.job);
  if (slot == nullptr) return {};
  if (record.cause != Cause::manual && (slot->memory().pause || !slot->job.policy().enabled)) return {};
  const bool superseded = state.runs.named(RunKind::job, record.job).back() > run.id();
  return superseded ? Job{} : slot->job;
}

void retry(State& state, Run& run, Job definition, std::string output_tail) {
  const std::vector<Duration>& delays = run.job.policy().retry.delays;
  const Duration wait = delays.at(std::min<std::size_t>(run.record.key.attempt, delays.size()) - 1);
  auto previous = std::make_unique<Attempt>(Attempt{run.record, std::move(output_tail)});
  const Record& last = previous->record;
  notify_ended(state, last, previous->output_tail, fmt::format("; next attempt in {}", format_duration(wait)));
  state.changes.writes.records.push_back({last});

  run.record = {.key = {last.key.id, last.key.attempt + 1}, .job = last.job, .cause = last.cause, .due = last.due};
  run.record.node = last.node;
  run.job = std::move(definition);
  run.stuck = false;
  run.elapsed = true;
  const Instant ready = std::min(*last.finished, state.now.wall) + wait;
  run.previous = std::move(previous);
  delay(state, run, ready);
}

/// `run.record` has its outcome.
void retry_or_conclude(State& state, Run& run, std::string output_tail) {
  Job definition;
  if (auto fault = guarded(state, Stage::finish, run.record.job, [&] { definition = retry_definition(state, run); })) {
    run.record.reason += run.record.reason.empty() ? *fault : "; " + *fault;
  }
  if (definition) return retry(state, run, std::move(definition), std::move(output_tail));
  conclude(state, run, std::move(output_tail));
}

void end_unlaunched(State& state, Run& run, Outcome outcome, std::string reason) {
  run.record.outcome = outcome;
  run.record.started.reset();
  run.record.reason = std::move(reason);
  run.record.finished = state.now.wall;
  retry_or_conclude(state, run, "");
}

/// A `fixedDelay` gives no due time while its run lives, so nothing else would notice that one is stuck.
void watch_pace(State& state, Run& run) {
  for (const Trigger& trigger : run.job.triggers()) {
    if (run.paces && trigger.kind == TriggerKind::fixed_delay) holds_up(state, run, state.now.wall + trigger.interval);
  }
}

}  // namespace

Run& open_run(State& state, Job job, Cause cause, Instant due, std::string key) {
  Record record = new_record(state, job.name(), cause, due);
  return state.runs.insert({.record = std::move(record), .job = std::move(job), .ready = due, .key = std::move(key)});
}

void enter(State& state, Run& run) {
  if (run.is_active()) run.pool = run.forced ? "" : run.job.policy().pool;
  if (run.phase == Run::Phase::queued) state.pools.join(run.pool, run.ready, run.id());
  if (run.phase == Run::Phase::launched) state.pools.take_slot(run.pool);
  state.wake(run, run.phase == Run::Phase::delayed ? run.ready : run.deadline.value_or(never));
}

void withdraw(State& state, Run& run) {
  if (run.phase == Run::Phase::queued) state.pools.leave_queue(run.pool, run.ready, run.id());
  if (run.phase == Run::Phase::launched) state.pools.free_slot(run.pool);
  state.wake(run, never);
}

void delay(State& state, Run& run, Instant until) {
  change_phase(state, run, Run::Phase::delayed, std::nullopt);
  run.ready = until;
  state.wake(run, until);
}

void hold(State& state, Run& run) {
  change_phase(state, run, Run::Phase::behind, run.backlog ? std::nullopt : start_deadline(state, run));
}

void enqueue(State& state, Run& run) {
  const std::string& pool = run.job.policy().pool;
  if (!run.forced && state.pools.is_full(pool)) {
    return end_unlaunched(state, run, Outcome::rejected, fmt::format("the queue of pool {} is full", in_quotes(pool)));
  }
  change_phase(state, run, Run::Phase::queued, run.deadline ? run.deadline : start_deadline(state, run));
}

bool launch_next(State& state) {
  const auto id = state.is_attached() ? state.pools.next_served() : std::nullopt;
  if (!id) return false;
  Run& run = *state.runs.find(*id);
  const bool claims = run.kind() == RunKind::job && is_shared(state, run.job) && run.leave != Run::Leave::spared;
  if (claims && !may_claim(state, run.record.job)) {
    defer(state, run);
    return true;
  }
  const auto launch = [&] {
    if (!claims) state.changes.launches.push_back({run.record.key, run.job, run.record.due, run.reserved});
  };
  if (auto fault = guarded(state, Stage::launch, run.record.job, launch)) {
    end_unlaunched(state, run, Outcome::launch_failed, std::move(*fault));
    return true;
  }
  run.record.outcome = Outcome::running;
  run.record.started = state.now.wall;
  run.reserved = false;
  if (claims) {
    run.leave = Run::Leave::asked;
    run.record.node = state.memory.member.name;
  } else {
    run.previous.reset();
  }
  change_phase(state, run, Run::Phase::launched, std::nullopt);
  watch_pace(state, run);
  return true;
}

void defer(State& state, Run& run) {
  run.record.outcome = Outcome::waiting;
  run.record.started.reset();
  run.leave = Run::Leave::deferred;
  hold(state, run);
}

bool would_overlap(State& state, const Run& run) {
  if (run.kind() != RunKind::job || run.forced) return false;
  const Policy& policy = run.job.policy();
  const int room = policy.overlap == Overlap::allow ? policy.max_instances : 1;
  return std::ranges::count_if(state.runs.of(RunKind::job, run.record.job), &Run::is_active) >= room;
}

void run_wakes(State& state, Run& run) {
  state.wake(run, never);
  if (run.phase == Run::Phase::delayed) return would_overlap(state, run) ? hold(state, run) : enqueue(state, run);
  if (run.phase != Run::Phase::launched) {
    const std::string obstacle =
        run.phase == Run::Phase::queued ? fmt::format("pool {}", in_quotes(run.pool)) : "the run before it";
    return end_unlaunched(state, run, Outcome::rejected,
                          fmt::format("it waited for {} past its startTimeout", obstacle));
  }
  run.stuck = true;
  run.deadline.reset();
  state.save(run);
  state.alarms.push_back({"stuck", run.record, fmt::format("run {} has held up the next run for an hour", run.id())});
}

void end_attempt(State& state, Run& run, const Ending& ending) {
  Record& record = run.record;
  record.outcome = outcome_of(run, ending);
  const bool may_not_have_started = ending.kind == Ending::Kind::launch_failed || ending.kind == Ending::Kind::stopped;
  if (ending.started || may_not_have_started) record.started = ending.started;
  record.finished = ending.finished;
  record.exit_code = ending.exit_code;
  record.signal = ending.signal;
  record.reason = record.outcome == Outcome::killed && !run.stop_reason.empty() ? run.stop_reason : ending.reason;
  record.cpu_time = ending.cpu_time;
  record.peak_memory = ending.peak_memory;
  record.output_bytes = ending.output_bytes;
  retry_or_conclude(state, run, ending.output_tail);
}

void stop(State& state, Run& run, Outcome unlaunched, std::string reason) {
  if (!run.is_live()) return end_unlaunched(state, run, unlaunched, std::move(reason));
  if (!run.stop_reason.empty()) return;
  run.stop_reason = std::move(reason);
  state.changes.stops.push_back(run.record.key);
  state.save(run);
}

void give_up_retry(State& state, Run& run, const std::string& reason) {
  withdraw_record(state, run.record);
  const std::unique_ptr<Attempt> last = std::move(run.previous);
  run.record = std::move(last->record);
  run.record.reason += run.record.reason.empty() ? reason : "; " + reason;
  conclude(state, run, std::move(last->output_tail));
}

void supersede(State& state, Run& run, const std::string& successor) {
  give_up_retry(state, run, successor + " superseded its retry");
}

void holds_up(State& state, Run& run, Instant since) {
  if (run.phase != Run::Phase::launched || run.deadline || run.stuck || run.job.profile().process.timeout) return;
  run.deadline = since + stuck_after;
  state.wake(run, *run.deadline);
  state.save(run);
}

}  // namespace schedulerd
