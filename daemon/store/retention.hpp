#pragma once

#include <cstdint>

#include "common/base/time.hpp"

namespace schedulerd {

/// How much history stays. Open records always do.
struct Retention {
  std::int64_t runs_per_job = 1000;  ///< As many failures stay besides, and as many failed hooks.
  std::int64_t output_per_run = std::int64_t{1} << 20;
  std::int64_t output_total = std::int64_t{1} << 30;
  Duration keep = std::chrono::days{30};  ///< For vanished jobs, finished submissions and failed hooks.
  std::int64_t submissions_per_owner = 100'000;

  bool operator==(const Retention&) const = default;
};

}  // namespace schedulerd
