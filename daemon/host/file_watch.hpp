#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "daemon/host/timer.hpp"

namespace schedulerd {

/// Calls back soon after some paths come to mean something else: a file is written, replaced or removed, a folder on
/// the way appears or moves, a symbolic link on the way is swapped. For a folder, the same goes for all that it holds.
class FileWatch {
 public:
  FileWatch(Loop& loop, Callback callback);

  /// Replaces what is watched. Call it before each reading of the paths, so that no change falls between the two.
  /// It reads folders, and may be called from a worker.
  Status follow(std::span<const std::string> paths);

 private:
  /// Which entries of a watched folder matter.
  struct Interest {
    bool all = false;
    std::set<std::string, std::less<>> awaited;
    std::int64_t round = 0;  ///< The call of `follow` that last wanted it.
  };

  void follow_entries(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> follow_path(std::filesystem::path reached, const std::filesystem::path& rest,
                                                   int& links_left);
  void add(const std::filesystem::path& path, std::uint32_t events, std::string_view entry = {});
  bool take_events();
  void settle();

  std::optional<Watch> watch_;
  Timer settled_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::mutex mutex_;  ///< Guards `interests_`.
  std::map<int, Interest> interests_;
  std::int64_t round_ = 0;
  Status status_;
};

}  // namespace schedulerd
