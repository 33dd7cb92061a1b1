#include "daemon/host/service.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace schedulerd {

Service::Service(Loop& loop) : watchdog_(loop, [this] { feed_watchdog(); }) { feed_watchdog(); }

void Service::ready(std::string_view status) { ::sd_notify(0, fmt::format("READY=1\nSTATUS={}", status).c_str()); }

void Service::status(std::string_view status) { ::sd_notify(0, fmt::format("STATUS={}", status).c_str()); }

void Service::reloading() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / 1us).c_str());
}

void Service::stopping() { ::sd_notify(0, "STOPPING=1"); }

void Service::feed_watchdog() {
  std::uint64_t period = 0;
  if (::sd_watchdog_enabled(0, &period) <= 0) return;
  ::sd_notify(0, "WATCHDOG=1");
  watchdog_.start(Duration{period / 2});
}

}  // namespace schedulerd
