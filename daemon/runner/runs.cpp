#include "daemon/runner/runs.hpp"

#include <sys/wait.h>

namespace schedulerd::runner {
namespace {

/// Enough to keep several cores busy, while their descriptors, three each, stay below `low_descriptors`.
constexpr int most_in_crowd = 12;

}  // namespace

void Runs::add(protocol::Start&& start) {
  const RunKey key = start.key;
  if (runs_.try_emplace(key, std::move(start)).second) queue_.push_back(key);
}

void Runs::stop(RunKey key, std::string_view reason) {
  update(key, [&](Run& run) {
    read_report(run);
    run.stop(Ending::Kind::stopped, reason);
  });
}

void Runs::reap() {
  bool strangers = false;
  int status = 0;
  rusage usage{};
  for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    const auto leader = leaders_.extract(pid);
    strangers |= leader.empty();
    if (leader.empty()) continue;
    leaderless_.insert(leader.mapped());
    update(leader.mapped(), [&](Run& run) {
      run.leader_exited(status, usage);
      read_report(run);
    });
  }
  if (!strangers) return;
  for (const RunKey key : std::set{leaderless_}) update(key, [](Run&) {});
  if (workshop_.cgroups) workshop_.cgroups->tidy();
}

void Runs::advance() {
  while (!queue_.empty() && workshop_.crowd < most_in_crowd) {
    update(queue_.front(), [this](Run& run) { launch(run); });
    queue_.pop_front();
  }
  if (queue_.empty()) workshop_.accounts.clear();
  while (!deadlines_.empty() && deadlines_.begin()->first <= monotonic_now()) {
    update(deadlines_.begin()->second, [this](Run& run) {
      read_report(run);
      run.deadline_passed();
    });
  }
  std::erase_if(draining_, [](const auto& capture) { return !capture->open(); });
  if (workshop_.crowd > 0) return;
  if (!workshop_.spare_pipes) workshop_.spare_pipes = ChildPipes::make();
  if (workshop_.cgroups) workshop_.cgroups->make_spare();
}

std::optional<Deadline> Runs::next_deadline() const {
  if (deadlines_.empty()) return std::nullopt;
  return deadlines_.begin()->first;
}

std::vector<KnownRun> Runs::known() const {
  std::vector<KnownRun> known;
  known.reserve(runs_.size());
  for (const auto& [key, run] : runs_) known.push_back(run.known());
  return known;
}

void Runs::update(RunKey key, const std::function<void(Run&)>& change) {
  const auto found = runs_.find(key);
  if (found == runs_.end()) return;
  Run& run = found->second;
  if (run.deadline()) deadlines_.erase({*run.deadline(), key});
  change(run);
  if (!run.over()) {
    if (run.deadline()) deadlines_.emplace(*run.deadline(), key);
    return;
  }
  listener_.ended(run.known(), run.conclude(workshop_));
  if (auto output = run.take_open_output()) draining_.push_back(std::move(output));
  leaderless_.erase(key);
  runs_.erase(found);
}

void Runs::read_report(Run& run) {
  if (run.read_report(workshop_)) listener_.started(run.known());
}

void Runs::launch(Run& run) {
  if (!run.waiting()) return;
  run.launch(workshop_, [this, &run] { read_report(run); });
  if (run.leader() > 0) leaders_[run.leader()] = run.known().key;
}

}  // namespace schedulerd::runner
