#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/engine/views.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// What the daemon knows at one moment, narrowed to what the caller may see.
struct Readings {
  std::string owner;          ///< The user named by `access` who asks; empty for the daemon's own.
  Instant started;            ///< When the daemon did.
  std::vector<JobView> jobs;  ///< In any order.
  std::vector<PoolView> pools;
  Census census;
  std::map<std::string, std::int64_t, std::less<>> problems;  ///< How many of each kind `status` gives.
  bool store_writable = true;
};

std::int64_t count_paused(std::span<const JobView> jobs);

/// A text that may be too long to copy, cut at the ends of lines.
using Pieces = std::vector<std::string>;

/// On any thread: Prometheus text, for the method `metrics` and for the listener.
Result<Pieces> render_metrics(Reader& reader, const Readings& readings);

}  // namespace schedulerd
