#include "common/engine/engine.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "common/engine/admission.hpp"
#include "common/engine/clock_watch.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reactions.hpp"
#include "common/engine/recovery.hpp"
#include "common/engine/reservation.hpp"
#include "common/engine/roster.hpp"
#include "common/engine/timetable.hpp"
#include "common/engine/turn.hpp"

namespace schedulerd {
namespace {

/// Few enough that the first of a herd is launched while the rest are admitted.
constexpr int entries_per_tick = 128;

Error no_such_job(std::string_view job) { return {fmt::format("there is no job {}", in_quotes(job))}; }

/// Runs a command on a job that is up to date, so that it bears only on what comes after it.
Status command(State& state, std::string_view job, Now now, auto carry_out) {
  observe(state, now);
  Slot* slot = state.jobs.find(job);
  if (slot == nullptr) return no_such_job(job);
  if (Status in_touch = check_in_touch(state, *slot); !in_touch) return in_touch;
  catch_up(state, *slot);
  Status status = carry_out(*slot);
  settle(state);
  return status;
}

/// The latest record of a run that this event has touched.
Record record_of(const State& state, RunId id) {
  if (const Run* run = state.runs.find(id)) return run->record;
  const auto& written = state.changes.writes.records;
  return std::find_if(written.rbegin(), written.rend(), [&](const auto& stored) { return stored.record.key.id == id; })
      ->record;
}

}  // namespace

Engine::Engine(EngineOptions options) : state_(std::make_unique<State>()) { state_->options = std::move(options); }

Engine::~Engine() = default;

void Engine::restore(Stored stored, std::vector<Job> jobs, Now now) {
  state_->now = now;
  state_->memory = decode_engine(stored.engine_state);
  restore_shares(*state_, stored);
  expect_jobs(jobs.size());
  restore_jobs(*state_, std::move(stored.jobs), std::move(jobs));
  restore_runs(*state_, std::move(stored.open_records));
  observe_start(*state_);
  settle(*state_);
}

void Engine::set_pools(const PoolSizes& pools, Now now) {
  observe(*state_, now);
  state_->pools.resize(pools);
  settle(*state_);
}

void Engine::expect_jobs(std::size_t count) {
  state_->jobs.make_room(count);
  state_->agenda.make_room(count);
}

void Engine::apply(const JobChanges& changes, Now now) {
  observe(*state_, now);
  apply_changes(*state_, changes);
  settle(*state_);
}

void Engine::forget_vanished(Instant time) {
  absl::erase_if(state_->vanished, [&](const auto& entry) { return entry.second.vanished < time; });
}

void Engine::zones_changed(Now now) {
  observe(*state_, now);
  state_->jobs.each([&](Slot& slot) { plan(*state_, slot); });
}

void Engine::runner_attached(std::string_view incarnation, std::span<const KnownRun> runs, Now now) {
  observe(*state_, now);
  attach_runner(*state_, incarnation, runs);
  settle(*state_);
}

void Engine::runner_detached() {
  if (!state_->is_attached()) return;
  state_->mode = State::Mode::detached;
  state_->absence = {never, "the runner was not running"};
  state_->changes.launches.clear();
}

void Engine::started(RunKey key, Instant at, Now now) {
  observe(*state_, now);
  // Not worth a write of its own: the runner tells it again at the end, and to the next daemon.
  if (Run* run = state_->runs.find(key.id); run != nullptr && run->record.key == key) run->record.started = at;
}

void Engine::ended(RunKey key, const Ending& ending, Now now) {
  observe(*state_, now);
  Run* run = state_->runs.find(key.id);
  if (run != nullptr && run->record.key == key && run->phase == Run::Phase::launched)
    end_attempt(*state_, *run, ending);
  state_->changes.acks.push_back(key);
  settle(*state_);
}

void Engine::tick(Now now) {
  State& state = *state_;
  observe(state, now);
  if (!state.is_attached()) return;
  for (int done = 0; done < entries_per_tick; ++done) {
    const auto entry = state.agenda.first();
    if (!entry || entry->time > now.wall) break;
    if (entry->kind == Agenda::Kind::job) {
      job_wakes(state, state.jobs.at(static_cast<JobId>(entry->id)));
    } else {
      run_wakes(state, *state.runs.find(static_cast<RunId>(entry->id)));
    }
  }
  settle(state);
  ask_for_reservation(state);
}

std::optional<Instant> Engine::next_tick() const {
  const auto entry = state_->agenda.first();
  if (!entry || !state_->is_attached()) return std::nullopt;
  return std::min(entry->time, reservation_time(*state_));
}

std::vector<Launch> Engine::take_launches() { return std::exchange(state_->changes.launches, {}); }

Changes Engine::take_changes() { return close_changes(*state_); }

void Engine::reservation_stored(Instant until) { reservation_is_stored(*state_, until); }

void Engine::shut_down(bool stop_runs, Now now) {
  State& state = *state_;
  observe(state, now);
  if (state.mode != State::Mode::starting) drop_reservations(state);
  state.mode = State::Mode::stopping;
  for (const RunId id : state.runs.ids()) {
    Run& run = *state.runs.find(id);
    if (state.options.rehearsal) state.save(run);
    if (stop_runs && run.phase == Run::Phase::launched) stop(state, run, Outcome::killed, "the daemon was stopped");
  }
}

Status Engine::pause(std::string_view job, Pause pause, Now now) {
  return command(*state_, job, now, [&](Slot& slot) {
    pause_job(*state_, slot, std::move(pause));
    return Status{};
  });
}

Status Engine::resume(std::string_view job, std::string_view by, Now now) {
  return command(*state_, job, now, [&](Slot& slot) {
    resume_job(*state_, slot, by);
    return Status{};
  });
}

Status Engine::reschedule(std::string_view job, Instant due, bool elapsed, Now now) {
  return command(*state_, job, now, [&](Slot& slot) -> Status {
    if (!slot.job.policy().enabled) return Error{fmt::format("job {} is disabled", in_quotes(job))};
    if (due < now.wall - 1s)
      return Error{fmt::format("{} has passed", format_utc(due)), "`schedctl run` runs a job now"};
    if (Status free = check_not_held(*state_, slot); !free) return free;
    reschedule_job(*state_, slot, std::max(due, now.wall), elapsed);
    return {};
  });
}

Result<Record> Engine::run(std::string_view job, bool force, std::string_view by, Now now) {
  RunId id = 0;
  const Status status = command(*state_, job, now, [&](Slot& slot) -> Status {
    const auto triggers = slot.job.triggers();
    const Overlap overlap = overlap_of(slot.job, triggers.empty() ? TriggerKind::off : triggers.front().kind);
    Status free = check_not_held(*state_, slot);
    if (!free && !force && overlap != Overlap::allow) return free;
    const auto admitted = admit(
        *state_, slot, {.due = now.wall, .cause = Cause::manual, .overlap = overlap, .forced = force, .spared = !free});
    if (!admitted) {
      return Error{fmt::format("job {} does not allow this overlap: {}", in_quotes(job), admitted.error().message),
                   "wait for that run or kill it, or use --force"};
    }
    id = *admitted;
    notify(*state_, Notice::Level::info, job, id, fmt::format("run {} was asked for by {}", id, by));
    return {};
  });
  if (!status) return status.error();
  return record_of(*state_, id);
}

Result<Record> Engine::submit(Submission submission, Now now) {
  State& state = *state_;
  observe(state, now);
  if (const Run* twin = state.runs.find_key(owner_of(submission.job.name()), submission.key)) return twin->record;
  const std::string& pool = submission.job.policy().pool;
  const bool later = submission.due > now.wall;
  if (!later && state.pools.is_full(pool)) {
    return Error{fmt::format("the queue of pool {} is full, with {}", in_quotes(pool),
                             counted(state.pools.size_of(pool).queue, "waiting run")),
                 "try again later, or raise its \"queue\" in the settings"};
  }
  Run& run = schedulerd::open_run(state, submission.job, Cause::submit, submission.due, std::move(submission.key));
  const RunId id = run.id();
  run.elapsed = submission.elapsed;
  later ? delay(state, run, submission.due) : enqueue(state, run);
  settle(state);
  return record_of(state, id);
}

Result<Record> Engine::kill(RunId run, std::string_view by, Now now) {
  observe(*state_, now);
  Run* open = state_->runs.find(run);
  if (const auto elsewhere = open == nullptr ? open_run(run) : std::nullopt) {
    return Error{fmt::format("run {} is on node {}", run, printable(elsewhere->node)), "kill it there"};
  }
  if (open == nullptr) return Error{fmt::format("run {} is neither waiting nor running", run)};
  stop(*state_, *open, Outcome::killed, fmt::format("{} by {}", open->is_live() ? "stopped" : "cancelled", by));
  settle(*state_);
  return record_of(*state_, run);
}

}  // namespace schedulerd
