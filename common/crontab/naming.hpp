#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "common/crontab/line.hpp"

namespace schedulerd {

/// Names jobs for the program that they run and a digest of their line, as in "backup-3fa9". So a name survives edits
/// to other lines, and crontabs that are imported one by one do not clash.
class CrontabNames {
 public:
  /// Never the same twice: a repeat gets "-2".
  std::string name_for(const CrontabEntry& entry, std::string_view user);

 private:
  std::unordered_map<std::string, int> uses_;
};

}  // namespace schedulerd
