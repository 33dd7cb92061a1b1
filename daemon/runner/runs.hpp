#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "daemon/runner/run.hpp"

namespace schedulerd::runner {

/// The runs that have not ended, and the routing of events to them.
class Runs {
 public:
  struct Listener {
    std::function<void(const KnownRun&)> started;
    std::function<void(const KnownRun&, Ending)> ended;
  };

  Runs(Workshop workshop, Listener listener) : workshop_(std::move(workshop)), listener_(std::move(listener)) {}

  /// Queues the run for `advance`, unless it is known.
  void add(protocol::Start&& start);
  void stop(RunKey key, std::string_view reason = {});

  /// Collects the children that have exited, also those that runs left behind.
  void reap();

  /// Launches what waits and acts on the deadlines that have passed.
  void advance();
  [[nodiscard]] std::optional<Deadline> next_deadline() const;

  [[nodiscard]] std::vector<KnownRun> known() const;
  [[nodiscard]] bool has_cgroups() const { return workshop_.cgroups.has_value(); }
  [[nodiscard]] bool launching() const { return !queue_.empty(); }
  [[nodiscard]] std::size_t size() const { return runs_.size(); }
  [[nodiscard]] bool empty() const { return runs_.empty(); }

  /// Whether something that an ended run left behind still holds its output open.
  [[nodiscard]] bool draining() const { return !draining_.empty(); }

 private:
  /// Applies `change` to the run if it is there, then files its deadline, or its ending.
  void update(RunKey key, const std::function<void(Run&)>& change);
  void read_report(Run& run);
  void launch(Run& run);

  Workshop workshop_;
  Listener listener_;
  std::map<RunKey, Run> runs_;
  std::deque<RunKey> queue_;
  std::unordered_map<pid_t, RunKey> leaders_;
  std::set<RunKey> leaderless_;  ///< Being ended, and waiting for the rest of their processes.
  std::set<std::pair<Deadline, RunKey>> deadlines_;
  std::vector<std::unique_ptr<Capture>> draining_;
};

}  // namespace schedulerd::runner
