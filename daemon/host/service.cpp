#include "daemon/host/service.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace schedulerd {
namespace {

bool in_service = false;

}  // namespace

Service::Service(Loop& loop) : watchdog_(loop, [this] { feed_watchdog(); }) { feed_watchdog(); }

void Service::ready() {
  in_service = true;
  ::sd_notify(0, "READY=1");
}

void Service::status(std::string_view status) { ::sd_notify(0, fmt::format("STATUS={}", status).c_str()); }

void Service::stopping() {
  in_service = false;
  ::sd_notify(0, "STOPPING=1");
}

Service::Reload::Reload() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  if (in_service) ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / 1us).c_str());
}

Service::Reload::~Reload() {
  if (in_service) ready();
}

void Service::feed_watchdog() {
  std::uint64_t period = 0;
  if (::sd_watchdog_enabled(0, &period) <= 0) return;
  ::sd_notify(0, "WATCHDOG=1");
  watchdog_.start(Duration{period / 2});
}

}  // namespace schedulerd
