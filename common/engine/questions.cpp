#include "common/engine/engine.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/roster.hpp"

// The part of `Engine` that changes nothing.

namespace schedulerd {

Job Engine::find(std::string_view job) const {
  const Slot* slot = state_->jobs.find(job);
  return slot != nullptr ? slot->job : Job{};
}

std::optional<JobView> Engine::view(std::string_view job, Instant now) const {
  const Slot* slot = state_->jobs.find(job);
  return slot != nullptr ? std::optional{view_of(*state_, *slot, now)} : std::nullopt;
}

RunId Engine::first_unsettled() const {
  RunId first = state_->runs.all().empty() ? state_->memory.next_id : state_->runs.all().begin()->first;
  state_->jobs.each([&](const Slot& slot) {
    if (slot.memory().gap) first = std::min(first, slot.memory().gap->key.id);
  });
  return first;
}

std::vector<Job> Engine::jobs() const {
  std::vector<Job> jobs;
  jobs.reserve(state_->jobs.size());
  state_->jobs.each([&](const Slot& slot) { jobs.push_back(slot.job); });
  return jobs;
}

Forecast Engine::forecast(std::string_view job) const {
  const Slot* slot = state_->jobs.find(job);
  if (slot != nullptr) return forecast_of(*state_, *slot);
  return [](Instant, Instant, std::size_t) { return std::vector<Instant>{}; };
}

std::optional<Instant> Engine::scheduled_since(std::string_view job) const {
  const Slot* slot = state_->jobs.find(job);
  return slot != nullptr ? std::optional{slot->since()} : std::nullopt;
}

std::vector<std::string> Engine::would_run(const JobChanges& changes, Now now) const {
  std::vector<std::string> names;
  for (const auto* jobs : {&changes.changed, &changes.added}) {
    for (const Job& job : *jobs) {
      if (would_run_at_once(*state_, job, now.wall)) names.emplace_back(job.name());
    }
  }
  return names;
}

std::optional<Record> Engine::open_run(RunId run) const {
  if (const Run* open = state_->runs.find(run)) return open->record;
  for (const auto& entry : state_->fleet.shares) {
    for (const Record& open : entry.second.elsewhere) {
      if (open.key.id == run) return open;
    }
  }
  return std::nullopt;
}

std::vector<RunId> Engine::open_runs(std::string_view job) const {
  std::vector<RunId> ids = state_->runs.named(RunKind::job, job);
  if (const Share* share = find_share(*state_, job)) {
    for (const Record& open : share->elsewhere) ids.push_back(open.key.id);
  }
  return ids.empty() && state_->jobs.find(job) == nullptr ? state_->runs.named(RunKind::submission, job) : ids;
}

std::vector<RunId> Engine::open_submissions(std::string_view owner) const {
  return state_->runs.owned_by(RunKind::submission, owner);
}

std::vector<RunId> Engine::open_runs_owned_by(std::string_view owner) const {
  std::vector<RunId> ids;
  for (const RunKind kind : {RunKind::job, RunKind::submission, RunKind::hook}) {
    const std::vector<RunId> more = state_->runs.owned_by(kind, owner);
    ids.insert(ids.end(), more.begin(), more.end());
  }
  return ids;
}

std::vector<Job> Engine::cluster_jobs() const {
  std::vector<Job> jobs;
  for (const auto& entry : state_->fleet.shares) {
    if (Job job = find(entry.first); job && is_shared(*state_, job)) jobs.push_back(std::move(job));
  }
  return jobs;
}

std::int64_t Engine::fleet_edition() const { return state_->fleet.edition; }

std::vector<Trouble> Engine::troubles(Instant now) const { return troubles_of(*state_, now); }

std::vector<PoolView> Engine::pools() const { return state_->pools.views(); }

Census Engine::census() const {
  Census census{.jobs = static_cast<std::int64_t>(state_->jobs.size()), .running = state_->pools.running()};
  census.waiting = std::ssize(state_->runs.all()) - census.running;
  return census;
}

std::int64_t Engine::count_paused() const {
  std::int64_t paused = 0;
  state_->jobs.each([&](const Slot& slot) { paused += slot.memory().pause ? 1 : 0; });
  return paused;
}

}  // namespace schedulerd
