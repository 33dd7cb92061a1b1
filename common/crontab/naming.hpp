#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>

#include "common/crontab/line.hpp"

namespace schedulerd {

/// Names jobs for the program that they run and a digest of their line, as in "backup-3fa9". So a name survives edits
/// to other lines, and crontabs that are imported one by one do not clash.
class CrontabNames {
 public:
  /// Never the same twice: a repeat gets "-2".
  std::string name_for(const CrontabEntry& entry, std::string_view user);

 private:
  absl::flat_hash_map<std::string, int> uses_;
};

}  // namespace schedulerd
