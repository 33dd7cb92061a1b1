#pragma once

#include <absl/container/btree_set.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/engine/changes.hpp"

namespace schedulerd {

/// Keeps the runner's promises without starting a process. Its time passes only while the machine is awake.
class VirtualRunner {
 public:
  /// How an attempt goes if it is left alone.
  struct Course {
    Duration takes{};
    int exit_code = 0;
    std::string output;
  };
  using Behaviour = std::function<Course(const Launch&)>;

  explicit VirtualRunner(Behaviour behaviour) : behaviour_(std::move(behaviour)) {}

  /// What a daemon is told as it connects. All endings are then told again.
  std::vector<KnownRun> connect();
  std::string incarnation() const { return std::to_string(deaths_); }

  void start(const Launch& launch, Instant now);
  void stop(RunKey key);
  void forget(RunKey key) { attempts_.erase(key); }
  void die();

  std::optional<Duration> time_to_next_end() const;
  void advance(Duration time, Instant now);
  std::vector<std::pair<RunKey, Ending>> take_endings() { return std::exchange(untold_, {}); }

  /// The attempts that have not ended.
  std::vector<Launch> live() const;

 private:
  struct Child {
    Launch launch;
    Duration ends_at;
    Ending ending;
  };

  Behaviour behaviour_;
  int deaths_ = 0;
  Duration awake_{};
  std::map<RunKey, Child> attempts_;
  absl::btree_set<std::pair<Duration, RunKey>> ends_;
  std::vector<std::pair<RunKey, Ending>> untold_;
};

}  // namespace schedulerd
