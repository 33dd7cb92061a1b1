#pragma once

#include <optional>

#include "common/base/time.hpp"
#include "daemon/host/loop.hpp"

namespace schedulerd {

// Both are timerfds, which have no slack. Asio's timers miss clock steps, and wake an idle loop every five minutes.

/// Calls back once, after a delay.
class Timer {
 public:
  Timer(Loop& loop, Callback callback);

  /// Replaces any delay that is running.
  void start(Duration delay);
  void cancel();

 private:
  Watch watch_;
};

/// Calls back when the wall clock reaches a time, and whenever that clock is set or the machine wakes.
class Alarm {
 public:
  Alarm(Loop& loop, Callback callback);

  void set(std::optional<Instant> time);

 private:
  Loop& loop_;
  Callback callback_;
  Watch watch_;
  std::optional<Instant> armed_;
};

}  // namespace schedulerd
