#pragma once

#include <string>
#include <vector>

#include "daemon/host/file_watch.hpp"
#include "daemon/host/worker.hpp"

namespace schedulerd {

/// Reads the host's zone and the rules of the zones in use again when their files change, and calls back if they did.
class ZoneWatch {
 public:
  ZoneWatch(Loop& loop, Worker& worker, Callback changed);

  /// Call it on the worker whenever further zones may have come into use.
  Status include_new_zones();

 private:
  Task<> refresh();

  Worker& worker_;
  Callback changed_;
  FileWatch watch_;

  // These belong to the worker.
  std::vector<std::string> files_;
  Status watching_;
};

}  // namespace schedulerd
