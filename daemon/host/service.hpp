#pragma once

#include <string_view>

#include "daemon/host/timer.hpp"

namespace schedulerd {

/// What the daemon tells systemd. Does nothing if systemd did not start it.
class Service {
 public:
  /// Feeds the watchdog from the loop, so that a loop that hangs is noticed.
  explicit Service(Loop& loop);

  static void ready(std::string_view status);
  static void status(std::string_view status);
  static void reloading();
  static void stopping();

 private:
  void feed_watchdog();

  Timer watchdog_;
};

}  // namespace schedulerd
