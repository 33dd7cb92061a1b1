#include "common/engine/virtual_runner.hpp"

#include <csignal>

namespace schedulerd {

std::vector<KnownRun> VirtualRunner::connect() {
  std::vector<KnownRun> known;
  untold_.clear();
  for (const auto& [key, child] : attempts_) {
    known.push_back({key, std::string{child.launch.job.name()}, child.launch.due, child.ending.started});
    if (!ends_.contains({child.ends_at, key})) untold_.emplace_back(key, child.ending);
  }
  return known;
}

void VirtualRunner::start(const Launch& launch, Instant now) {
  if (attempts_.contains(launch.key)) return;
  Course course = behaviour_(launch);
  Ending ending{.started = now,
                .exit_code = course.exit_code,
                .output_bytes = std::ssize(course.output),
                .output_tail = std::move(course.output)};
  if (const auto timeout = launch.job.profile().process.timeout; timeout && *timeout < course.takes) {
    course.takes = *timeout;
    ending = {.kind = Ending::Kind::timed_out, .started = now, .signal = SIGTERM};
  }
  attempts_.emplace(launch.key, Child{launch, awake_ + course.takes, std::move(ending)});
  ends_.emplace(awake_ + course.takes, launch.key);
}

void VirtualRunner::stop(RunKey key) {
  const auto found = attempts_.find(key);
  if (found == attempts_.end() || ends_.erase({found->second.ends_at, key}) == 0) return;
  Child& child = found->second;
  child.ending = {.kind = Ending::Kind::stopped, .started = child.ending.started, .signal = SIGTERM};
  child.ends_at = awake_;
  ends_.emplace(awake_, key);
}

void VirtualRunner::die() {
  ++deaths_;
  attempts_.clear();
  ends_.clear();
  untold_.clear();
}

std::optional<Duration> VirtualRunner::time_to_next_end() const {
  return ends_.empty() ? std::nullopt : std::optional{ends_.begin()->first - awake_};
}

void VirtualRunner::advance(Duration time, Instant now) {
  awake_ += time;
  for (; !ends_.empty() && ends_.begin()->first <= awake_; ends_.erase(ends_.begin())) {
    const RunKey key = ends_.begin()->second;
    Ending& ending = attempts_.at(key).ending;
    ending.finished = now;
    untold_.emplace_back(key, ending);
  }
}

std::vector<Launch> VirtualRunner::live() const {
  std::vector<Launch> launches;
  for (const auto& entry : ends_) launches.push_back(attempts_.at(entry.second).launch);
  return launches;
}

}  // namespace schedulerd
