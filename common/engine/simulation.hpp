#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/engine/engine.hpp"
#include "common/engine/virtual_runner.hpp"

namespace schedulerd {

/// The real engine on a virtual machine: a clock, a runner and a store that take no time.
class Simulation {
 public:
  /// Where, in carrying out one batch of changes, the daemon can die.
  enum class Crash { before_commit, after_commit };

  /// The daemon is down until `start_daemon`.
  Simulation(Instant start, EngineOptions options, VirtualRunner::Behaviour behaviour);

  /// What the job files hold from now on. A daemon that is up reloads.
  void set_jobs(std::span<const Job> jobs, PoolSizes pools = {});

  void run_for(Duration duration);
  void suspend_for(Duration duration);
  void step_clock(Duration step);

  void start_daemon();
  void stop_daemon();
  void kill_daemon();
  /// Kills the daemon at that point of the next batch that launches something.
  void kill_daemon_at(Crash point) { crash_ = point; }
  void kill_runner();
  /// Cuts the power, and starts the daemon once `downtime` has passed by the wall clock.
  void reboot(Duration downtime);

  /// Gives the engine a command, and carries out what follows.
  void command(const std::function<void(Engine&, Now)>& give);

  /// Is shown each batch of changes that is stored.
  std::function<void(const Changes&)> on_stored;

  Now now() const { return now_; }
  bool is_up() const { return engine_ != nullptr; }
  const Engine& engine() const { return *engine_; }
  const VirtualRunner& runner() const { return runner_; }
  std::vector<Record>& records() { return records_; }  ///< By rising key.

 private:
  void reload();
  void attach();
  void carry_out();
  void store(Writes& writes);
  bool deliver_endings();

  Now now_;
  EngineOptions options_;
  VirtualRunner runner_;
  std::unique_ptr<Engine> engine_;
  std::optional<Crash> crash_;
  int boots_ = 0;

  std::vector<Job> files_;
  PoolSizes pools_;
  std::vector<Job> loaded_;

  // The store.
  std::vector<Record> records_;
  std::map<RunKey, std::string> progress_;
  std::map<std::string, StoredJob> job_states_;
  std::string engine_state_;
  std::optional<std::vector<Job>> unstored_jobs_;
};

}  // namespace schedulerd
