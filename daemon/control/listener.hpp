#pragma once

#include <functional>
#include <string>

#include "daemon/host/timer.hpp"

namespace schedulerd {

/// Takes the place of a socket that a dead daemon left, but of nothing else. Only its owner can connect.
Result<Descriptor> listen_on_path(const std::string& path);

/// `address` is "host:port", "[::1]:port" or ":port". Looking up the host may be slow.
Result<Descriptor> listen_on_address(const std::string& address);

/// Accepts connections, as non-blocking sockets.
class Listener {
 public:
  /// When descriptors have run out, it calls `free_descriptor` and tries again a little later.
  Listener(Loop& loop, Descriptor socket, std::function<void(Descriptor)> accepted, Callback free_descriptor);

 private:
  void accept();

  Watch watch_;
  Timer retry_;
  std::function<void(Descriptor)> accepted_;
  Callback free_descriptor_;
};

}  // namespace schedulerd
