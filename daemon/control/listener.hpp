#pragma once

#include <functional>
#include <string>

#include "daemon/host/timer.hpp"

namespace schedulerd {

/// Takes the place of a socket that a dead daemon left, but of nothing else. Only its owner can connect.
Result<Descriptor> listen_on_path(const std::string& path);

/// `host` is an IPv4 or IPv6 address.
Result<Descriptor> listen_on_port(const std::string& host, int port);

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
