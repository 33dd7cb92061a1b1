#include "common/engine/admission.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"

namespace schedulerd {
namespace {

/// The open runs of one job, each kind oldest first.
struct Company {
  std::vector<Run*> active;
  std::vector<Run*> behind;
  std::vector<Run*> retrying;
  bool has_backlog = false;
  std::int64_t elsewhere = 0;  ///< On other hosts.
};

Company company_of(State& state, std::string_view job) {
  Company company;
  for (Run* run : state.runs.of(RunKind::job, job)) {
    auto& waiting = run->phase == Run::Phase::behind ? company.behind : company.retrying;
    (run->is_active() ? company.active : waiting).push_back(run);
    company.has_backlog |= run->backlog && run->phase != Run::Phase::delayed;
  }
  if (const Share* share = find_share(state, job)) company.elsewhere = std::ssize(share->elsewhere);
  return company;
}

enum class Verdict { go, wait, replace };

Result<Verdict> judge(const Company& company, const Policy& policy, const Candidate& request) {
  const std::int64_t instances = std::ssize(company.active) + company.elsewhere;
  if (!request.forced && request.overlap == Overlap::allow && company.elsewhere > 0 &&
      instances >= policy.max_instances) {
    return Error{fmt::format("the hosts had {} runs of it (maxInstances)", instances)};
  }
  if (request.forced || (company.active.empty() && company.behind.empty())) return Verdict::go;
  const Run& obstacle = company.active.empty() ? *company.behind.front() : *company.active.front();
  const auto refusal = [&](std::string_view more) {
    const bool running = obstacle.is_live();
    return Error{fmt::format("{} was still {}{}", run_label(obstacle.record), running ? "running" : "waiting", more)};
  };
  // A due time that comes while a backlog is worked off takes its turn, or it would be the only one not to run.
  if (request.backlog || (company.has_backlog && request.cause != Cause::manual)) {
    if (std::ssize(company.behind) <= policy.misfire_limit) return Verdict::wait;
    return refusal(", and misfireLimit more were waiting");
  }
  switch (request.overlap) {
    case Overlap::queue:
      if (company.behind.empty()) return Verdict::wait;
      return refusal(", and another was waiting");
    case Overlap::replace: return Verdict::replace;
    case Overlap::allow:
      if (std::ssize(company.active) < policy.max_instances) return Verdict::go;
      return refusal(fmt::format(", one of {} (maxInstances)", company.active.size()));
    case Overlap::skip: break;
  }
  return refusal("");
}

}  // namespace

Overlap overlap_of(const Job& job, TriggerKind kind) {
  return job.policy().overlap.value_or(kind == TriggerKind::fixed_rate ? Overlap::queue : Overlap::skip);
}

Result<RunId> admit(State& state, Slot& slot, const Candidate& request) {
  const Company company = company_of(state, slot.job.name());
  const Result<Verdict> verdict = judge(company, slot.job.policy(), request);
  if (request.cause != Cause::manual && !(verdict && *verdict == Verdict::go)) {
    for (Run* other : company.active) holds_up(state, *other, state.now.wall);
  }
  if (!verdict) return verdict.error();

  Run& run = open_run(state, slot.job, request.cause, request.due);
  const RunId id = run.id();
  run.backlog = request.backlog;
  run.forced = request.forced;
  run.paces = request.paces;
  if (request.spared) run.leave = Run::Leave::spared;
  for (Run* other : company.retrying) supersede(state, *other, run_label(run.record));
  if (*verdict == Verdict::go) {
    run.reserved = request.reserved && slot.job.policy().pool.empty();
    enqueue(state, run);
    return id;
  }
  hold(state, run);
  if (*verdict == Verdict::replace) {
    const std::string reason = "replaced by " + run_label(run.record);
    for (Run* other : company.behind) stop(state, *other, Outcome::skipped, reason);
    for (Run* other : company.active) stop(state, *other, Outcome::skipped, reason);
  }
  return id;
}

void release_behind(State& state, RunKind kind, std::string_view name) {
  std::vector<int> lanes;  // A job's runs share one; each of its hooks has its own.
  std::vector<Run*> behind;
  for (Run* run : state.runs.of(kind, name)) {
    if (run->phase == Run::Phase::behind) {
      if (kind != RunKind::hook || run->leave != Run::Leave::deferred) behind.push_back(run);
    } else if (run->is_active() || kind == RunKind::hook) {
      lanes.push_back(run->hook);
    }
  }
  for (Run* run : behind) {
    if (std::ranges::count(lanes, run->hook) > 0) continue;
    lanes.push_back(run->hook);
    enqueue(state, *run);
  }
}

void release_hooks(State& state, std::string_view job, RunId end) {
  for (Run* call : state.runs.of(RunKind::hook, job)) {
    if (call->id() < end && std::exchange(call->leave, Run::Leave::needed) == Run::Leave::deferred) state.save(*call);
  }
  release_behind(state, RunKind::hook, job);
}

void resume_deferred(State& state, std::string_view job) {
  if (!may_claim(state, job)) return;
  for (Run* run : state.runs.of(RunKind::job, job)) {
    const bool deferred = run->phase == Run::Phase::behind && run->leave == Run::Leave::deferred;
    if (deferred && !would_overlap(state, *run)) enqueue(state, *run);
  }
}

void cancel_waiting(State& state, std::string_view job, const std::string& reason) {
  for (Run* run : state.runs.of(RunKind::job, job)) {
    if (!run->is_live()) stop(state, *run, Outcome::skipped, reason);
  }
}

}  // namespace schedulerd
