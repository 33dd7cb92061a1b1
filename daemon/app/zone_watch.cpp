#include "daemon/app/zone_watch.hpp"

#include "common/schedule/zone.hpp"
#include "daemon/host/log.hpp"

namespace schedulerd {

ZoneWatch::ZoneWatch(Loop& loop, Worker& worker, Callback changed)
    : worker_(worker), changed_(std::move(changed)), watch_(loop, [this, &loop] { loop.spawn(refresh()); }) {}

Status ZoneWatch::include_new_zones() {
  std::vector<std::string> files = zone_files();
  if (files != files_ || !watching_) watching_ = watch_.follow(files);
  files_ = std::move(files);
  return watching_;
}

Task<> ZoneWatch::refresh() {
  const bool changed = co_await worker_.run([&] {
    watching_ = watch_.follow(files_);
    return refresh_zones();
  });
  if (!changed) co_return;
  log(Level::info, "the time zones have changed");
  changed_();
}

}  // namespace schedulerd
