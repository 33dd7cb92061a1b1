#pragma once

#include <optional>

#include "daemon/runner/connection.hpp"
#include "daemon/runner/endings.hpp"
#include "daemon/runner/post.hpp"
#include "daemon/runner/runs.hpp"

namespace schedulerd::runner {

/// Joins the daemon's messages to the runs, and decides when to leave.
class Runner {
 public:
  /// `signals` is a signalfd.
  Runner(Options options, Post post, ProgramFile program, Workshop workshop, Descriptor signals);

  /// Returns when it is time to leave.
  void serve();

 private:
  void accept();
  void attach(Descriptor socket);
  void greet();
  void receive(protocol::Message message);
  void send(const protocol::Message& message);
  void take_signals();
  void stop_all();
  void talk();
  void renew_if_idle();
  void shrink_after_rush();
  [[nodiscard]] bool may_leave();

  Options options_;
  Post post_;
  ProgramFile program_;
  Poller& poller_;
  Endings endings_;
  Runs runs_;
  Watch listener_;
  Watch signals_;
  std::optional<Connection> daemon_;
  std::size_t most_held_ = 0;  ///< Runs and endings, since memory was last given back.
  bool terminating_ = false;
};

}  // namespace schedulerd::runner
