// Random jobs meet random mishaps, and the promises must hold.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "tests/sim/random_jobs.hpp"
#include "tests/sim/seeds.hpp"
#include "tests/sim/story.hpp"

namespace schedulerd {
namespace {

class Trial {
 public:
  explicit Trial(std::uint64_t seed) : dice_(seed) {
    world_.on_stored = [this](const Changes& changes) { check_writes(changes.writes); };
    for (int index = 0; index < 3; ++index) jobs_.push_back(job_number(index));
    world_.set_jobs(jobs_, pools_);
    world_.start_daemon();
  }

  void play() {
    for (int mishaps = 0; mishaps < 12; ++mishaps) {
      pass(dice_.up_to(40min));
      dice_.one_in(2) ? disturb_machine() : act_as_operator();
    }
    check_nothing_is_stalled();
    check_every_due_time_is_accounted_for();
    check_every_failure_was_heard();
    check_everything_ends();
  }

  std::string history() {
    std::string text;
    for (const Job& job : jobs_) text += freeze(job) + '\n';
    for (const Record& record : world_.records()) text += to_json(record).dump() + '\n';
    return text;
  }

 private:
  Job job_number(int index) {
    return random_job(dice_, fmt::format("job{}", index), fmt::format("job{}", index - 1), world_.now().wall);
  }

  void pass(Duration time) {
    world_.run_for(time);
    elapsed_ += time;
    if (!world_.is_up()) world_.start_daemon();
  }

  void disturb_machine() {
    const Duration length = dice_.up_to(dice_.pick<Duration>({1s, 10min, 5h}));
    switch (dice_.below(8)) {
      case 0:
        world_.suspend_for(length);
        elapsed_ += length;
        return;
      case 1: return step(length + 1s);
      case 2: return step(-length - 1s);
      case 3: dice_.one_in(2) ? world_.stop_daemon() : world_.kill_daemon(); return pass(length);
      case 4:
      case 5:
        world_.kill_daemon_at(dice_.pick({Simulation::Crash::before_commit, Simulation::Crash::after_commit}));
        world_.run_for(1h);
        elapsed_ += 1h;
        if (world_.is_up()) world_.kill_daemon();
        return dice_.one_in(2) ? world_.start_daemon() : reboot(length);
      case 6: runner_died_ = true; return world_.kill_runner();
      default: return reboot(length);
    }
  }

  void reboot(Duration downtime) {
    runner_died_ = true;
    elapsed_ += downtime;
    world_.reboot(downtime);
  }

  void step(Duration length) {
    stepped_ = true;
    stepped_back_ += std::max(-length, 0us);
    world_.step_clock(length);
  }

  void act_as_operator() {
    const int index = static_cast<int>(dice_.below(3));
    const std::string name{jobs_[index].name()};
    const std::int64_t action = dice_.below(8);
    if (action <= 2) changed_.insert(name);
    if (action == 0) {
      jobs_[index] = job_number(index);
    } else if (action == 1) {
      std::vector<Job> others = jobs_;
      others.erase(others.begin() + index);
      world_.set_jobs(others, pools_);
      pass(dice_.up_to(1h));
    }
    if (action <= 1) return world_.set_jobs(jobs_, pools_);
    world_.command([&](Engine& engine, Now now) { give_command(engine, now, action, name); });
  }

  void give_command(Engine& engine, Now now, std::int64_t action, const std::string& name) {
    asked_at_.insert(now.wall);
    const Instant later = now.wall + dice_.up_to(2h);
    if (action == 2) std::ignore = engine.reschedule(name, later, true, now);
    if (action == 3)
      std::ignore =
          engine.pause(name, {"root", "", now.wall, dice_.pick<std::optional<Instant>>({later, {}}), true}, now);
    if (action == 4) std::ignore = engine.resume(name, "root", now);
    if (action == 5) std::ignore = engine.run(name, false, "root", now);
    if (action == 6 && !engine.open_runs(name).empty())
      std::ignore = engine.kill(engine.open_runs(name).back(), "root", now);
    if (action == 7) {
      Definition task = job_number(9).definition();
      task.profile.policy.pool = "two";
      task.profile.policy.hooks.clear();
      std::ignore = engine.submit({Job{task}, dice_.pick({now.wall, later})}, now);
    }
  }

  VirtualRunner::Course check_launch(const Launch& launch) {
    EXPECT_TRUE(numbered_.insert(launch.key).second) << "two runs have the number " << launch.key.id;
    const std::string& input = launch.job.profile().process.input;
    if (!input.empty()) {
      const Json tidings = *parse_json(input);
      if (tidings["event"].text() == "failure") {
        EXPECT_TRUE(alerted_.insert(tidings["id"].integer()).second) << "a hook heard of a run twice";
      }
      return {};
    }
    EXPECT_LE(launch.due, world_.now().wall + stepped_back_) << "early";
    // Under any number: a due time may come round again only after a step back.
    const bool by_clock = std::ranges::count(launch.job.triggers(), TriggerKind::after, &Trigger::kind) == 0;
    const bool is_unique =
        by_clock && stepped_back_ == 0us && launch.job.name() != "job9" && !asked_at_.contains(launch.due);
    const RunKey key{is_unique ? 0 : launch.key.id, launch.key.attempt};
    EXPECT_TRUE(launched_.emplace(key, launch.job.name(), launch.due).second) << "an attempt started twice";
    check_limits(launch);
    return {dice_.up_to(dice_.pick<Duration>({1s, 5min, 80min})), dice_.one_in(3) ? 1 : 0};
  }

  void check_limits(const Launch& launch) {
    const Policy& policy = launch.job.policy();
    int copies = 1;
    int in_pool = 1;
    for (const Launch& live : world_.runner().live()) {
      copies += live.job == launch.job ? 1 : 0;
      in_pool += live.job.policy().pool == policy.pool ? 1 : 0;
    }
    if (!changed_.contains(std::string{launch.job.name()}) && launch.job.name() != "job9") {
      EXPECT_LE(copies, policy.overlap == Overlap::allow ? policy.max_instances : 1)
          << "overlap of run " << launch.key.id;
    }
    if (!policy.pool.empty()) {
      EXPECT_LE(in_pool, pools_.at(policy.pool).limit) << "a pool is over its limit";
    }
  }

  void check_writes(const Writes& writes) {
    for (const auto& [record, progress, concludes, elsewhere] : writes.records) {
      const bool is_new = seen_.insert(record.key.id).second;
      if (concludes) {
        EXPECT_TRUE(concluded_.insert(record.key.id).second) << "a run was concluded twice";
      }
      if (record.cause == Cause::hook || record.cause == Cause::submit) continue;
      if (concludes && is_failure(record.outcome)) failed_.emplace(record.key.id, record.job);
      if (!is_new) continue;
      EXPECT_LE(record.due, world_.now().wall) << "accounted for early";
    }
  }

  /// The job's one trigger, if nothing has changed its due times.
  const Trigger* steady_trigger(const Job& job) const {
    const bool steady =
        job.triggers().size() == 1 && job.policy().enabled && !changed_.contains(std::string{job.name()});
    return steady ? job.triggers().data() : nullptr;
  }

  std::int64_t accounted(const Job& job) {
    std::int64_t count = 0;
    for (const Record& record : world_.records()) {
      const bool due_time = record.cause != Cause::manual && record.cause != Cause::hook && record.key.attempt == 1;
      if (record.job == job.name() && due_time) count += record.count;
    }
    return count;
  }

  void check_nothing_is_stalled() {
    pass(3h + std::min<Duration>(stepped_back_, 3h));
    std::map<std::string_view, std::int64_t> before;
    for (const Job& job : jobs_) before[job.name()] = accounted(job);
    pass(3h);
    for (const Job& job : jobs_) {
      const TriggerKind kind = job.triggers().front().kind;
      const bool recurs = kind == TriggerKind::fixed_rate || kind == TriggerKind::fixed_delay ||
                          (kind == TriggerKind::cron && job.cron(0).sweeps());
      if (!recurs || !job.policy().enabled || !world_.engine().open_runs(job.name()).empty()) continue;
      EXPECT_TRUE(world_.engine().view(job.name(), world_.now().wall)->state != JobState::finished);
      if (kind != TriggerKind::fixed_delay || (job.policy().pool.empty() && job.policy().retry.attempts == 1)) {
        EXPECT_GT(accounted(job), before[job.name()]) << job.name() << " has stalled";
      }
    }
  }

  void check_every_due_time_is_accounted_for() {
    for (const Job& job : jobs_) {
      const Trigger* trigger = steady_trigger(job);
      std::int64_t expected = 0;
      if (trigger != nullptr && trigger->kind == TriggerKind::fixed_rate) {
        expected = elapsed_ / trigger->interval + 1;
      } else if (trigger != nullptr && trigger->kind == TriggerKind::cron && stepped_back_ <= 5min) {
        for (auto due = job.cron(0).next_after(start_); *due <= world_.now().wall; due = job.cron(0).next_after(*due))
          ++expected;
      } else if (trigger != nullptr && trigger->kind == TriggerKind::at && !stepped_) {
        expected = 1;
      } else {
        continue;
      }
      // A step back to before the job was first seen brings one more.
      const bool rewound = trigger->kind == TriggerKind::cron && stepped_back_ > 0us &&
                           job.cron(0).count_between(start_ - stepped_back_, start_) > 0;
      EXPECT_LE(accounted(job), expected + (rewound ? 1 : 0)) << job.name() << ": a due time counts twice";
      EXPECT_GE(accounted(job), expected - (trigger->jitter > 0us ? 1 : 0))
          << job.name() << ": a due time has no record";
    }
  }

  void check_everything_ends() {
    world_.set_jobs({}, pools_);
    pass(100h);
    for (const Record& record : world_.records()) EXPECT_FALSE(is_open(record.outcome)) << "run " << record.key.id;
    for (const PoolView& pool : world_.engine().pools()) EXPECT_EQ(pool.running + pool.waiting, 0) << "a slot leaked";
    EXPECT_EQ(world_.engine().next_tick(), std::nullopt);
  }

  void check_every_failure_was_heard() {
    for (const auto& [id, name] : failed_) {
      const Job& job = *std::ranges::find(jobs_, name, &Job::name);
      if (runner_died_ || changed_.contains(name) || job.policy().hooks.empty()) continue;
      EXPECT_TRUE(alerted_.contains(id)) << "no hook heard of run " << id;
    }
  }

  Dice dice_;
  const PoolSizes pools_{{"one", {.limit = 1, .queue = 2}}, {"two", {.limit = 2}}};
  // Some hours before daylight saving starts or ends in Berlin.
  const Instant start_ = time_of(dice_.pick({"2027-03-27 20:00", "2027-10-30 20:00"})) + dice_.up_to(4h);
  Simulation world_{start_, {}, [this](const Launch& launch) { return check_launch(launch); }};
  std::vector<Job> jobs_;

  Duration elapsed_{};
  Duration stepped_back_{};
  bool stepped_ = false;
  bool runner_died_ = false;
  std::set<std::string> changed_;
  std::set<Instant> asked_at_;

  std::set<std::tuple<RunKey, std::string, Instant>> launched_;
  std::set<RunKey> numbered_;
  std::set<RunId> seen_;
  std::set<RunId> concluded_;
  std::set<RunId> alerted_;
  std::map<RunId, std::string> failed_;
};

TEST(Seeded, ThePromisesHoldThroughRandomMishaps) { play_seeds<Trial>(2000); }

}  // namespace
}  // namespace schedulerd
