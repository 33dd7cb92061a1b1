#pragma once

#include <string_view>

#include "daemon/host/timer.hpp"

namespace schedulerd {

/// What the daemon tells systemd. Does nothing if systemd did not start it.
class Service {
 public:
  /// Feeds the watchdog from the loop, so that a loop that hangs is noticed.
  explicit Service(Loop& loop);

  static void ready();
  static void status(std::string_view status);
  static void stopping();

  /// The service is reloading for as long as this lives, unless it is starting or stopping.
  struct Reload {
    Reload();
    Reload(const Reload&) = delete;
    Reload& operator=(const Reload&) = delete;
    ~Reload();
  };

 private:
  void feed_watchdog();

  Timer watchdog_;
};

}  // namespace schedulerd
