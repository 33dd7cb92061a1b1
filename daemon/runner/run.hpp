#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/protocol/messages.hpp"
#include "daemon/runner/capture.hpp"
#include "daemon/runner/cgroups.hpp"
#include "daemon/runner/launch.hpp"
#include "daemon/runner/ledger.hpp"
#include "daemon/runner/process_tree.hpp"

namespace schedulerd::runner {

/// What all runs are made with.
struct Workshop {
  Poller& poller;
  std::string state_directory;
  Account account;
  rlimit open_files;  ///< For jobs.
  Ledger ledger;
  std::optional<Cgroups> cgroups;
  std::optional<Echo> echo;
  Result<ChildPipes> spare_pipes = Error{};  ///< Made while nothing waits for them.
  int crowd = 0;                             ///< Launches that hold low descriptors.
  FoundAccounts accounts;
};

/// One attempt, from its `Start` until its processes have gone.
class Run {
 public:
  explicit Run(protocol::Start start);

  /// If this fails, the run is `over`. `on_report` is to call `read_report`.
  void launch(Workshop& workshop, Poller::Handler on_report);

  /// True when that shows that the program has been reached, which it does once.
  bool read_report(Workshop& workshop);

  /// `kind` is `stopped` or `timed_out`. Does nothing if the run is ending already.
  void stop(Ending::Kind kind, std::string_view reason = {});

  void deadline_passed();
  void leader_exited(int status, const rusage& usage);

  /// Gives back what the run held. Only once it is `over`.
  [[nodiscard]] Ending conclude(Workshop& workshop);

  /// After `conclude`: the output, if something that was left behind still holds it open.
  [[nodiscard]] std::unique_ptr<Capture> take_open_output();

  [[nodiscard]] const KnownRun& known() const { return known_; }
  [[nodiscard]] bool waiting() const { return phase_ == Phase::waiting; }
  [[nodiscard]] bool over() const;
  [[nodiscard]] pid_t leader() const { return tree_.leader; }
  [[nodiscard]] std::optional<Deadline> deadline() const { return deadline_; }

 private:
  enum class Phase : std::uint8_t { waiting, running, terminating, killed, unkillable, never_launched };

  Status begin(Workshop& workshop, Poller::Handler on_report);
  void terminate();

  KnownRun known_;
  Phase phase_ = Phase::waiting;
  Deadline asked_for_ = monotonic_now();
  std::unique_ptr<protocol::Start> start_;  ///< While it waits.
  std::unique_ptr<Launch> launch_;          ///< Until it has reached its program.
  std::unique_ptr<Capture> capture_;
  ProcessTree tree_;
  LedgerSlot ledger_;
  std::optional<Deadline> deadline_;
  Duration kill_grace_;
  Leftovers leftovers_;
  bool is_http_;
  Ending ending_;
};

}  // namespace schedulerd::runner
