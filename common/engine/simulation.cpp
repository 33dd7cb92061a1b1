#include "common/engine/simulation.hpp"

#include <algorithm>

namespace schedulerd {

Simulation::Simulation(Instant start, EngineOptions options, VirtualRunner::Behaviour behaviour)
    : now_{start, Uptime{}}, options_(std::move(options)), runner_(std::move(behaviour)) {}

void Simulation::set_jobs(std::span<const Job> jobs, PoolSizes pools) {
  files_.assign(jobs.begin(), jobs.end());
  pools_ = std::move(pools);
  if (!is_up()) return;
  reload();
  carry_out();
}

void Simulation::reload() {
  std::map<std::string_view, Job> gone;
  for (const Job& job : loaded_) gone.emplace(job.name(), job);
  JobChanges changes{.at = now_.wall};
  for (const Job& job : files_) {
    const auto before = gone.extract(job.name());
    if (!before) changes.added.push_back(job);
    if (before && !(before.mapped() == job)) changes.changed.push_back(job);
  }
  for (const auto& entry : gone) changes.removed.emplace_back(entry.first);
  engine_->set_pools(pools_, now_);
  engine_->apply(changes, now_);
  unstored_jobs_ = files_;
}

void Simulation::run_for(Duration duration) {
  const Instant end = now_.wall + duration;
  while (true) {
    const auto tick = is_up() ? engine_->next_tick() : std::nullopt;
    const auto ending = runner_.time_to_next_end();
    const Instant next = std::min(tick.value_or(Instant::max()), ending ? now_.wall + *ending : Instant::max());
    const Duration wait = std::max(std::min(next, end) - now_.wall, 0us);
    now_ = {now_.wall + wait, now_.uptime + wait};
    runner_.advance(wait, now_.wall);
    if (next > end) return;
    if (is_up() && !deliver_endings()) engine_->tick(now_);
    carry_out();
  }
}

void Simulation::suspend_for(Duration duration) { now_ = {now_.wall + duration, now_.uptime + duration}; }

void Simulation::step_clock(Duration step) {
  now_.wall += step;
  if (is_up()) command([](Engine& engine, Now now) { engine.tick(now); });
}

void Simulation::start_daemon() {
  Stored stored{.engine_state = engine_state_};
  for (const auto& [key, progress] : progress_) {
    stored.open_records.push_back({*std::ranges::lower_bound(records_, key, {}, &Record::key), progress});
  }
  for (const auto& entry : job_states_) stored.jobs.push_back(entry.second);
  options_.boot = std::to_string(boots_);
  engine_ = std::make_unique<Engine>(options_);
  engine_->set_pools(pools_, now_);
  engine_->restore(std::move(stored), loaded_, now_);
  reload();
  attach();
}

void Simulation::attach() {
  engine_->runner_attached(runner_.incarnation(), runner_.connect(), now_);
  deliver_endings();
  carry_out();
}

void Simulation::stop_daemon() {
  command([](Engine& engine, Now now) { engine.shut_down(false, now); });
  kill_daemon();
}

void Simulation::kill_daemon() {
  engine_.reset();
  crash_.reset();
  unstored_jobs_.reset();
}

void Simulation::kill_runner() {
  runner_.die();
  if (!is_up()) return;
  engine_->runner_detached();
  attach();
}

void Simulation::reboot(Duration downtime) {
  kill_daemon();
  runner_.die();
  ++boots_;
  now_ = {now_.wall + downtime, Uptime{}};
  start_daemon();
}

void Simulation::command(const std::function<void(Engine&, Now)>& give) {
  give(*engine_, now_);
  carry_out();
}

bool Simulation::deliver_endings() {
  const auto endings = runner_.take_endings();
  for (const auto& [key, ending] : endings) engine_->ended(key, ending, now_);
  return !endings.empty();
}

void Simulation::carry_out() {
  if (!is_up()) return;
  Changes changes = engine_->take_changes();
  const bool crashes = crash_ && !changes.launches.empty();
  for (const Launch& launch : changes.launches) {
    if (launch.reserved) runner_.start(launch, now_.wall);
  }
  if (crashes && crash_ == Crash::before_commit) return kill_daemon();
  if (on_stored) on_stored(changes);
  store(changes.writes);
  if (crashes) return kill_daemon();
  if (changes.reservation) engine_->reservation_stored(*changes.reservation);
  for (const Launch& launch : changes.launches) {
    if (!launch.reserved) runner_.start(launch, now_.wall);
  }
  for (const RunKey key : changes.stops) runner_.stop(key);
  for (const RunKey key : changes.acks) runner_.forget(key);
}

void Simulation::store(Writes& writes) {
  // Nearly every write is to one of the last records.
  const auto place_of = [&](RunKey key) {
    std::ptrdiff_t reach = 1;
    while (reach < std::ssize(records_) && records_.end()[-reach].key > key) reach *= 8;
    return std::ranges::lower_bound(records_.end() - std::min(reach, std::ssize(records_)), records_.end(), key, {},
                                    &Record::key);
  };
  for (auto& [record, progress, concludes, elsewhere] : writes.records) {
    if (progress.empty()) {
      progress_.erase(record.key);
    } else {
      progress_[record.key] = std::move(progress);
    }
    const auto place = place_of(record.key);
    if (place != records_.end() && place->key == record.key) {
      *place = std::move(record);
    } else {
      records_.insert(place, std::move(record));
    }
  }
  for (const RunKey key : writes.dropped) {
    progress_.erase(key);
    if (const auto place = place_of(key); place != records_.end() && place->key == key) records_.erase(place);
  }
  for (const StoredJob& job : writes.jobs) job_states_[job.name] = job;
  if (writes.engine_state) engine_state_ = std::move(*writes.engine_state);
  if (unstored_jobs_) loaded_ = *std::exchange(unstored_jobs_, std::nullopt);
}

}  // namespace schedulerd
