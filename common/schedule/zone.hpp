#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/time.hpp"
#include "common/schedule/calendar.hpp"

namespace schedulerd {

/// A stretch of time, from `begin` up to `end`, in which a zone's clocks are not changed.
struct ZoneSpan {
  UtcSeconds begin;
  UtcSeconds end;
  std::int32_t offset;
  std::int32_t offset_before;  ///< Equal to `offset` where a long stretch is merely cut in two.
};

struct ZoneEntry;

/// A time zone. As cheap as a pointer, safe to share between threads, and current with `refresh_zones`.
class Zone {
 public:
  /// The host's zone, whichever that is at the time of use.
  Zone() = default;
  /// An IANA name in any letter case.
  static Result<Zone> named(std::string_view name);

  bool is_host() const { return entry_ == nullptr; }
  std::string name() const;  ///< As IANA spells it; for the host's zone, the name that it has now.
  std::chrono::seconds offset_at(Instant time) const;
  ZoneSpan span_at(UtcSeconds time) const;

  /// What the zone's clocks show at `time`.
  LocalSeconds local_at(Instant time) const;

  /// When they first show `local`, or jump past it.
  Instant first_showing(std::chrono::local_time<Duration> local) const;

  /// "2027-03-01 09:00:00 CET".
  std::string format(Instant time) const;

  bool operator==(const Zone&) const = default;

 private:
  const ZoneEntry& entry() const;

  const ZoneEntry* entry_ = nullptr;
};

/// Reads the host's zone and the rules of every zone in use again. True if any of them changed.
bool refresh_zones();

/// The files whose change calls for `refresh_zones`.
std::vector<std::string> zone_files();

}  // namespace schedulerd
