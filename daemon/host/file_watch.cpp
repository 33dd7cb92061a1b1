#include "daemon/host/file_watch.hpp"

#include <sys/inotify.h>

#include <algorithm>
#include <cerrno>

#include "daemon/host/inotify.hpp"

namespace schedulerd {
namespace {

namespace fs = std::filesystem;

// A save is several steps, and between them the file may be missing or half written. Files that never come to rest
// are still read once a second.
constexpr Duration quiet_time = 50ms;
constexpr Duration longest_wait = 1s;

// Each step of a path is watched by its own inode, so a busy folder on the way, such as /tmp, wakes nobody.
constexpr std::uint32_t replaced = IN_MOVE_SELF | IN_DELETE_SELF;
constexpr std::uint32_t rewritten = replaced | IN_ATTRIB | IN_MODIFY | IN_CLOSE_WRITE;
constexpr std::uint32_t entry_appeared = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t entries_changed = rewritten | entry_appeared | IN_DELETE | IN_MOVED_FROM;
constexpr std::string_view any_entry = "/";
constexpr int max_links = 40;

Error watch_refused() {
  return {os_error("watch for saved files").message,
          "raise the fs.inotify limits with sysctl; until then, use \"schedctl reload\""};
}

}  // namespace

FileWatch::FileWatch(Loop& loop, Callback callback)
    : settled_(loop, [this, callback = std::move(callback)] {
        deadline_.reset();
        callback();
      }) {
  Descriptor queue{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  if (!queue) {
    status_ = watch_refused();
    return;
  }
  watch_.emplace(loop, std::move(queue)).whenever_readable([this] {
    if (take_events()) settle();
  });
}

Status FileWatch::follow(std::span<const std::string> paths) {
  if (!watch_) return status_;
  status_ = {};
  ++round_;
  for (const std::string& path : paths) {
    int links_left = max_links;
    std::error_code ignored;
    const auto target = follow_path("/", fs::absolute(path, ignored), links_left);
    if (target && fs::is_directory(*target, ignored)) follow_entries(*target);
  }
  const std::lock_guard lock{mutex_};
  std::erase_if(interests_, [this](const auto& entry) {
    const bool stale = entry.second.round != round_;
    if (stale) ::inotify_rm_watch(watch_->descriptor(), entry.first);
    return stale;
  });
  return status_;
}

void FileWatch::follow_entries(const fs::path& folder) {
  add(folder, entries_changed, any_entry);
  std::error_code failure;
  for (fs::directory_iterator entry{folder, failure}; entry != fs::directory_iterator{}; entry.increment(failure)) {
    int links_left = max_links;
    if (entry->is_symlink(failure)) follow_path(folder, entry->path().filename(), links_left);
  }
}

/// Walks `rest` from the real folder `reached` as the kernel would. Gives the real path, if there is one.
std::optional<fs::path> FileWatch::follow_path(fs::path reached, const fs::path& rest, int& links_left) {
  for (const fs::path& name : rest) {
    if (name.empty()) continue;
    fs::path next = (reached / name).lexically_normal();
    std::error_code failure;
    if (!fs::exists(fs::symlink_status(next, failure))) add(reached, entry_appeared, name.native());
    // Look again: it may have appeared just before the watch did.
    const fs::file_status kind = fs::symlink_status(next, failure);
    if (!fs::exists(kind)) return std::nullopt;
    add(next, fs::is_directory(kind) ? replaced : rewritten);
    if (fs::is_symlink(kind)) {
      if (--links_left < 0) return std::nullopt;
      const auto target = follow_path(reached, fs::read_symlink(next, failure), links_left);
      if (!target) return std::nullopt;
      next = *target;
    }
    reached = std::move(next);
  }
  return reached;
}

void FileWatch::add(const fs::path& path, std::uint32_t events, std::string_view entry) {
  const std::lock_guard lock{mutex_};
  const int id = ::inotify_add_watch(watch_->descriptor(), path.c_str(), events | IN_DONT_FOLLOW | IN_MASK_ADD);
  if (id < 0) {
    if (errno == ENOSPC || errno == ENOMEM) status_ = watch_refused();
    return;
  }
  Interest& interest = interests_[id];
  interest.round = round_;
  if (entry == any_entry) {
    interest.all = true;
  } else if (!entry.empty()) {
    interest.awaited.emplace(entry);
  }
}

bool FileWatch::take_events() {
  const std::vector<FileEvent> events = read_file_events(watch_->descriptor());
  const std::lock_guard lock{mutex_};
  return std::ranges::any_of(events, [this](const FileEvent& event) {
    const auto found = interests_.find(event.watch);
    if (found == interests_.end()) return event.watch < 0;
    return event.name.empty() || found->second.all || found->second.awaited.contains(event.name);
  });
}

void FileWatch::settle() {
  const auto now = std::chrono::steady_clock::now();
  if (!deadline_) deadline_ = now + longest_wait;
  // Starting a timer again forgets that it has rung, so past the deadline it is left alone.
  if (now + quiet_time <= *deadline_) settled_.start(quiet_time);
}

}  // namespace schedulerd
