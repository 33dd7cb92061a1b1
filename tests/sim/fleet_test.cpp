// Three hosts share random jobs over lines that delay and lose messages, and the promises must hold for the fleet.

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "common/job/read.hpp"
#include "tests/sim/random_jobs.hpp"
#include "tests/sim/seeds.hpp"
#include "tests/sim/story.hpp"
#include "tests/sim/virtual_fleet.hpp"

namespace schedulerd {
namespace {

constexpr Duration fleet_step = 250ms;

Job random_cluster_job(Dice& dice, int number) {
  const std::string text = fmt::format(
      R"({{"name": "job{}", "scope": "cluster", "zone": "UTC", "command": "true", "timeout": "4s", "killGrace": "1s",
           {}, "overlap": "{}", "misfire": "{}", "misfireLimit": 3, "onFailure": {{"command": "alert"}} {} {}}})",
      number,
      dice.pick(
          {R"("fixedRate": "3s")", R"("fixedRate": "1s")", R"("cron": "*/5 * * * * *")", R"("fixedDelay": "2s")"}),
      dice.pick({"skip", "queue", "replace", "allow"}), dice.pick({"skip", "once", "all"}),
      dice.pick({"", R"(, "retry": {"attempts": 2, "delays": "500ms"})"}), dice.pick({"", "", R"(, "pool": "one")"}));
  return *read_job(*parse_json(text), {});
}

/// After the first `kept` of its own.
Job with_yearly_trigger(const Job& job, std::size_t kept) {
  Definition definition = job.definition();
  definition.profile.triggers.resize(kept);
  definition.profile.triggers.push_back({.zone = job.triggers().front().zone});
  definition.crons.resize(kept);
  definition.crons.emplace_back("@yearly");
  return Job{definition};
}

std::string outline(const Record& record) {
  return fmt::format("{} #{} {} x{} on {}", format_utc(record.due), record.key.attempt, name_of(record.outcome),
                     record.count, record.node);
}

class FleetTrial {
 public:
  explicit FleetTrial(std::uint64_t seed) : dice_(seed) {
    jobs_ = {random_cluster_job(dice_, 0), random_cluster_job(dice_, 1)};
    for (const char* name : {"a", "b", "c"}) {
      const auto lead = dice_.pick<Duration>({0s, 0s, 1500ms});
      const std::size_t index = nodes_.size();
      VirtualNode& node = nodes_.emplace_back(
          name, database_, now_ + lead, [this, index](const Launch& launch) { return check_launch(index, launch); });
      node.lead = lead;
      node.set_jobs(jobs_, pools_);
      node.start_daemon();
    }
  }

  void play() {
    pass(4s);
    for (int mishaps = 0; mishaps < 10; ++mishaps) {
      disturb(static_cast<std::size_t>(dice_.below(3)));
      pass(dice_.up_to(6s));
    }
    calm_down();
    for (const Job& job : jobs_) {
      check_every_due_time_is_accounted_for(job);
      check_all_hosts_have_the_record(job);
    }
  }

  std::string history() {
    std::string text = log_;
    for (const Job& job : jobs_) {
      text += freeze(job) + '\n';
      for (const Record& record : database_.records(job.name())) text += outline(record) + ' ' + record.reason + '\n';
    }
    return text;
  }

 private:
  void pass(Duration time) {
    for (const Instant end = now_ + time; now_ < end;) {
      now_ += fleet_step;
      for (VirtualNode& node : nodes_) node.run_for(fleet_step);
      for (int moves = 0; moves < 24; ++moves) {
        const auto index = static_cast<std::size_t>(dice_.below(3));
        VirtualNode& node = nodes_[index];
        if (!node.is_up()) node.cut_line();
        if (silent_until_.at(index) > now_) continue;
        if (!node.is_up()) dice_.one_in(2) ? node.start_daemon() : node.reboot(0s);
        dice_.one_in(3) ? node.move_news(now_) : node.move_offers(now_);
      }
    }
  }

  void disturb(std::size_t index) {
    VirtualNode& node = nodes_[index];
    const Duration length = dice_.up_to(dice_.pick<Duration>({1s, 15s}));
    const std::int64_t mishap = dice_.below(10);
    log_ += fmt::format("{} mishap {} on {} for {}\n", format_utc(now_), mishap, node.name(), format_duration(length));
    if (!node.is_up()) return;
    if (mishap <= 3) silent_until_.at(index) = now_ + length;  // With 0, its messages are only held up.
    if (mishap == 1) node.cut_line();
    if (mishap == 2) node.kill_daemon();
    if (mishap == 3) {
      for (VirtualNode& each : nodes_) each.cut_line();
      silent_until_.fill(now_ + length);
    }
    if (mishap == 4)
      node.kill_daemon_at(dice_.pick({Simulation::Crash::before_commit, Simulation::Crash::after_commit}));
    if (mishap == 5) node.kill_runner();
    if (mishap >= 6) node.command([&](Engine& engine, Now now) { give_command(engine, now, mishap); });
  }

  void give_command(Engine& engine, Now now, std::int64_t which) {
    const std::string_view name = jobs_.at(dice_.below(2)).name();
    if (which <= 7) std::ignore = engine.pause(name, {"root", "", now.wall, now.wall + dice_.up_to(10s)}, now);
    if (which == 8) std::ignore = engine.resume(name, "root", now);
    // Off the grid of due times, like any real command.
    if (which == 9) std::ignore = engine.run(name, false, "root", {now.wall + 1us * ++manual_runs_, now.uptime});
  }

  void cut_off_all() {
    for (VirtualNode& node : nodes_) node.cut_line();
    silent_until_.fill(now_ + 12s);
    pass(7s);
  }

  /// The old times go on: all hosts get a further trigger, or one that has fallen behind loses the jobs.
  void edit_while_cut_off() {
    if (dice_.one_in(2)) {
      cut_off_all();
      std::vector<Job> edited;
      for (const Job& job : jobs_) edited.push_back(with_yearly_trigger(job, 1));
      for (VirtualNode& node : nodes_) node.set_jobs(edited, pools_);
    } else {
      nodes_.front().cut_line();
      silent_until_.front() = never;
      pass(6s);
      cut_off_all();
      nodes_.front().set_jobs({}, pools_);
      without_jobs_ = &nodes_.front();
      silent_until_.front() = now_;
    }
    pass(20s);
  }

  void calm_down() {
    calm_ = true;
    pass(35s);
    if (dice_.one_in(2)) edit_while_cut_off();
    const Instant settled = now_;
    pass(12s);
    for (const Job& job : jobs_) {
      const std::vector<Record> records = database_.records(job.name());
      EXPECT_GT(records.back().last_due.value_or(records.back().due), settled) << job.name() << " has stalled";
    }
    // The old times end, perhaps while no host is in touch, and perhaps while none is running.
    const bool cut_off = dice_.one_in(2);
    if (cut_off) cut_off_all();
    std::vector<Job> successors;
    for (const Job& job : jobs_) {
      if (dice_.one_in(2)) successors.push_back(with_yearly_trigger(job, 0));
    }
    ended_ = now_;
    for (VirtualNode& node : nodes_) {
      // One that never had the old triggers at their end could not speak for them.
      if (&node != without_jobs_) node.set_jobs(successors, pools_);
      if (cut_off && dice_.one_in(2)) node.kill_daemon();
      if (cut_off) pass(dice_.up_to(1s));
    }
    pass(cut_off ? 30s : 6s);
  }

  VirtualRunner::Course check_launch(std::size_t index, const Launch& launch) {
    const std::string job{launch.job.name()};
    if (const std::string& input = launch.job.profile().process.input; !input.empty()) {
      const Json tidings = *parse_json(input);
      const std::string about = job + tidings["event"].dump() + tidings["due"].dump();
      EXPECT_TRUE(alerts_.insert(about).second) << "two alerts for " << about;
      return {};
    }
    const std::string attempt = fmt::format("{} {} #{}", job, format_utc(launch.due), launch.key.attempt);
    EXPECT_TRUE(launched_.emplace(attempt, nodes_[index].name()).second) << attempt << " started twice";
    for (const VirtualNode& node : nodes_) {
      for (const Launch& live : node.runner().live()) {
        EXPECT_FALSE(live.job == launch.job && launch.job.policy().overlap != Overlap::allow) << attempt << " overlaps";
      }
    }
    if (calm_) return {100ms};
    return {dice_.up_to(dice_.pick<Duration>({100ms, 1s, 6s})), dice_.one_in(4) ? 1 : 0};
  }

  void check_every_due_time_is_accounted_for(const Job& job) {
    const Trigger& trigger = job.triggers().front();
    const Duration stride = trigger.kind == TriggerKind::cron ? 5s : trigger.interval;
    std::optional<Instant> next;
    for (const Record& record : database_.records(job.name())) {
      EXPECT_FALSE(is_open(record.outcome)) << job.name() << " " << outline(record);
      const auto launch =
          launched_.extract(fmt::format("{} {} #{}", job.name(), format_utc(record.due), record.key.attempt));
      if (record.outcome != Outcome::lost) {
        EXPECT_EQ(launch ? launch.mapped() : "", record.started ? record.node : "")
            << job.name() << " " << outline(record);
      }
      if (record.cause == Cause::manual || record.key.attempt > 1 || trigger.kind == TriggerKind::fixed_delay) continue;
      EXPECT_EQ(format_utc(record.due), format_utc(next.value_or(record.due))) << job.name();
      next = record.due + record.count * stride;
    }
    if (next) {
      EXPECT_GT(format_utc(*next), format_utc(ended_ - 1s)) << job.name() << " has no record of its last times";
    }
    for (const auto& entry : launched_)
      EXPECT_FALSE(entry.first.starts_with(job.name())) << entry.first << " has no record";
  }

  void check_all_hosts_have_the_record(const Job& job) {
    std::multiset<std::string> shared;
    for (const Record& record : database_.records(job.name())) shared.insert(outline(record));
    for (VirtualNode& node : nodes_) {
      std::multiset<std::string> own;
      for (const Record& record : node.records()) {
        if (record.job == job.name() && record.cause != Cause::hook) own.insert(outline(record));
        EXPECT_FALSE(record.cause == Cause::hook && is_open(record.outcome)) << "a hook was never called";
      }
      Lines difference;
      std::ranges::set_symmetric_difference(shared, own, std::back_inserter(difference));
      EXPECT_EQ(difference, Lines{}) << job.name() << " on " << node.name();
    }
  }

  Dice dice_;
  const PoolSizes pools_{{"one", {.limit = 1}}};
  Instant now_ = time_of("2027-03-01 00:00");
  VirtualDatabase database_;
  std::deque<VirtualNode> nodes_;
  std::array<Instant, 3> silent_until_{};
  std::vector<Job> jobs_;
  Instant ended_;
  const VirtualNode* without_jobs_ = nullptr;
  bool calm_ = false;
  int manual_runs_ = 0;

  std::string log_;
  std::map<std::string, std::string> launched_;  ///< The node of each attempt.
  std::set<std::string> alerts_;
};

TEST(Seeded, ThePromisesHoldAcrossAFleet) { play_seeds<FleetTrial>(100); }

}  // namespace
}  // namespace schedulerd
