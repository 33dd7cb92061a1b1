#pragma once

#include <functional>
#include <string>

#include "common/protocol/messages.hpp"
#include "daemon/runner/poller.hpp"

namespace schedulerd::runner {

/// The socket to one daemon. Never waits for it.
class Connection {
 public:
  using Receiver = std::function<void(protocol::Message)>;

  Connection(Poller& poller, Descriptor socket, Receiver receiver);

  /// Reads once, and passes on the messages that are then complete. False if there was nothing to read.
  bool receive();

  /// Queues `message` for `flush`.
  void send(const protocol::Message& message) { protocol::encode(message, unsent_); }
  void flush();

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] std::size_t backlog() const { return unsent_.size() - sent_; }

  /// Whether no message is under way, in or out.
  [[nodiscard]] bool quiet() const { return unsent_.empty() && reader_.unread() == 0; }

 private:
  Watch socket_;
  Receiver receiver_;
  protocol::MessageReader reader_;
  std::string unsent_;
  std::size_t sent_ = 0;
  bool closed_ = false;
};

}  // namespace schedulerd::runner
