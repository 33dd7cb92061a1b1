#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/engine/simulation.hpp"

namespace schedulerd {

using Lines = std::vector<std::string>;

Instant time_of(std::string_view text);

/// A JSON list of jobs, or one job, which is "job" unless it has a name. A command is added where there is none.
std::vector<Job> jobs_of(std::string_view json);

/// A simulation whose jobs, times and records are text. The daemon is started at once.
class Story : public Simulation {
 public:
  Story(std::string_view start, std::string_view jobs, PoolSizes pools = {}, EngineOptions options = {});

  void edit(std::string_view jobs) { set_jobs(jobs_of(jobs), pools_); }
  void run_until(std::string_view time) { run_for(time_of(time) - now().wall); }
  void down_for(Duration duration);

  /// How a job's attempts go from now on. The last exit code repeats.
  void takes(const std::string& job, Duration duration) { scripts_[job].takes = duration; }
  void exits(const std::string& job, std::vector<int> codes) { scripts_[job].codes = std::move(codes); }
  void prints(const std::string& job, std::string output) { scripts_[job].output = std::move(output); }

  void pause(std::string_view job, std::optional<Instant> until = {});
  void resume(std::string_view job);
  Result<Record> run(std::string_view job, bool force = false);
  Result<Record> submit(std::string_view task);
  void reschedule(std::string_view job, Duration in);

  /// "ran 06:30" (a success, by its start), "failed 07:00", "missed 5", "skipped 1", "waiting".
  Lines told(std::string_view job = "job");
  /// The due times of the attempts that started, as "03-01 21:00:00".
  Lines dues(std::string_view job = "job");
  std::vector<Record> of(std::string_view job = "job");
  std::string next(std::string_view job = "job") const;
  Lines troubles() const;

  /// The launches of hooks, whose script is that of the job "hook".
  std::vector<Launch> hooks;
  /// What each was told: "failure 5" is the event and the run.
  Lines heard() const;

 private:
  struct Script {
    Duration takes{};
    std::vector<int> codes{0};
    std::string output;
  };
  VirtualRunner::Course play(const Launch& launch);

  PoolSizes pools_;
  std::map<std::string, Script> scripts_;
};

}  // namespace schedulerd
