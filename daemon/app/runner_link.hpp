#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "common/engine/changes.hpp"
#include "common/protocol/messages.hpp"
#include "common/protocol/rendezvous.hpp"
#include "daemon/host/stream.hpp"
#include "daemon/host/timer.hpp"

namespace schedulerd {

/// The daemon's end of the connection to the runner, made again whenever it breaks.
class RunnerLink {
 public:
  struct Events {
    std::function<void(const protocol::Message&)> received;
    Callback caught_up;  ///< All that has arrived has been received.
    Callback detached;
  };

  RunnerLink(Loop& loop, protocol::RunnerOptions options, std::string control_socket);

  /// Lets the runner start up while the daemon does. Nothing is heard of it before `keep_connected`.
  void reach_ahead();
  Task<> keep_connected(Events events);
  void set_output_limit(std::int64_t bytes) { output_limit_ = bytes; }

  // These are gathered until `flush`, and dropped if no runner is attached.
  void start(const Launch& launch);
  void stop(RunKey key) { protocol::encode(protocol::Signal{key}, outbox_); }
  void acknowledge(RunKey key) { protocol::encode(protocol::Ack{key}, outbox_); }
  void flush();

  /// Waits until a runner is attached, or there is `trouble`.
  Task<> first_contact();
  /// Waits until no run is live, or the runner is gone.
  Task<> runs_ended();
  Task<> drain();

  /// Why no run can start, for as long as that is so.
  const std::optional<Error>& trouble() const { return trouble_; }
  bool has_cgroups() const { return cgroups_; }

 private:
  Task<Error> converse(const Events& events);
  void take(const protocol::Message& message);
  void report(Error error);

  Loop& loop_;
  protocol::RunnerOptions options_;
  std::string control_socket_;
  std::int64_t output_limit_ = 0;
  Condition changed_;
  Condition rested_;
  Timer rest_;
  Timer greeting_;
  Descriptor reached_;
  std::optional<Stream> stream_;
  std::string outbox_;
  std::set<RunKey> live_;
  std::optional<Error> trouble_;
  bool attached_ = false;
  bool cgroups_ = true;
};

}  // namespace schedulerd
