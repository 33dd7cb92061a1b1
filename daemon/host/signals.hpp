#pragma once

#include <functional>

#include "daemon/host/loop.hpp"

namespace schedulerd {

/// Holds back the signals that `Signals` delivers, and ignores those that would end the daemon over a failed write.
/// Call it before any thread starts.
void take_over_signals();

/// Delivers SIGTERM, SIGINT, SIGHUP and SIGCHLD on the loop.
class Signals {
 public:
  Signals(Loop& loop, std::function<void(int)> callback);

 private:
  Watch watch_;
};

}  // namespace schedulerd
