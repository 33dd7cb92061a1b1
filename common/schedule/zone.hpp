#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace schedulerd {

/// A time zone. As cheap as a pointer, safe to share between threads, and current with `refresh_zones`.
class Zone {
 public:
  /// The host's zone, whichever that is at the time of use.
  Zone();
  /// An IANA name in any letter case.
  static Result<Zone> named(std::string_view name);

  bool is_host() const;
  std::string name() const;  ///< As IANA spells it; for the host's zone, the name that it has now.
  std::chrono::seconds offset_at(Instant time) const;

  /// "2027-03-01 09:00:00 CET".
  std::string format(Instant time) const;

  bool operator==(const Zone&) const = default;
};

/// Reads the host's zone and the rules of every zone in use again. True if any of them changed.
bool refresh_zones();

/// The files whose change calls for `refresh_zones`.
std::vector<std::string> zone_files();

}  // namespace schedulerd
