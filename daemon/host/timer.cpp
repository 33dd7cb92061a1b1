#include "daemon/host/timer.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace schedulerd {
namespace {

Descriptor new_timer(clockid_t clock) { return Descriptor{::timerfd_create(clock, TFD_NONBLOCK | TFD_CLOEXEC)}; }

itimerspec expiry(Duration time) {
  time = std::max(time, Duration{1});  // Zero would disarm the timer.
  return {.it_value = {.tv_sec = time / 1s, .tv_nsec = std::chrono::nanoseconds{time % 1s}.count()}};
}

bool has_rung(const Watch& timer) {
  std::uint64_t count = 0;
  return ::read(timer.descriptor(), &count, sizeof count) > 0 || errno == ECANCELED;
}

}  // namespace

Timer::Timer(Loop& loop, Callback callback) : watch_(loop, new_timer(CLOCK_MONOTONIC)) {
  watch_.whenever_readable([this, callback = std::move(callback)] {
    if (has_rung(watch_)) callback();
  });
}

void Timer::start(Duration delay) {
  const itimerspec when = expiry(delay);
  ::timerfd_settime(watch_.descriptor(), 0, &when, nullptr);
}

void Timer::cancel() {
  const itimerspec never{};
  ::timerfd_settime(watch_.descriptor(), 0, &never, nullptr);
}

Alarm::Alarm(Loop& loop, Callback callback)
    : loop_(loop), callback_(std::move(callback)), watch_(loop, new_timer(CLOCK_REALTIME)) {
  watch_.whenever_readable([this] {
    if (!has_rung(watch_)) return;
    armed_.reset();
    callback_();
  });
}

void Alarm::set(std::optional<Instant> time) {
  // With nothing due it stays armed, since only an armed timer hears of the clock being set.
  const Instant target = time.value_or(Instant::max());
  if (std::exchange(armed_, target) == target) return;
  const itimerspec when = expiry(target.time_since_epoch());
  // A step that came since the last read is reported here instead, and the timer is armed all the same.
  if (::timerfd_settime(watch_.descriptor(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &when, nullptr) != 0) {
    loop_.post(callback_);
  }
}

}  // namespace schedulerd
