#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "daemon/host/loop.hpp"

namespace schedulerd {

/// A connected, non-blocking socket that one task reads. Sending never waits: a sender that has much to say awaits
/// `drain` now and then.
class Stream {
 public:
  Stream(Loop& loop, Descriptor socket);

  /// Appends what has arrived to `input`, waiting for it if need be. False once nothing more will come.
  Task<bool> receive(std::string& input);

  void send(std::string_view bytes);
  /// How much has been sent and not yet taken by the kernel.
  std::size_t backlog() const { return output_.size() - written_; }
  /// Waits until there is no backlog.
  Task<> drain();

  /// Nobody hears what is sent. A peer that has only closed its sending half is not gone.
  bool gone() const { return gone_; }
  /// Frees the descriptor at once and drops the backlog.
  void close();

  /// Notified when the peer goes or the backlog empties. The reading task may have it notified for its own reasons.
  Condition& changed() { return changed_; }

 private:
  void watch_for_hang_up();
  void write_backlog();
  void lose_peer();

  Loop& loop_;
  std::unique_ptr<Watch> watch_;
  Condition changed_;
  std::string output_;
  std::size_t written_ = 0;
  bool gone_ = false;
};

}  // namespace schedulerd
