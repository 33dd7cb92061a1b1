#pragma once

#include <optional>
#include <string>

#include "common/base/json.hpp"
#include "common/base/time.hpp"
#include "common/schedule/zone.hpp"

namespace schedulerd::ctl {

/// A time in one of the daemon's results; nothing for null.
std::optional<Instant> instant_of(const Json& value);

/// "in 9h", "14h ago", "now".
std::string relative(Instant time, Instant now);

/// "2027-03-01 09:00:00", without the zone's name.
std::string local_time(Instant time, Zone zone);

/// "Mon 2027-03-01 09:00:00 CET (in 9h)".
std::string absolute_and_relative(Instant time, Zone zone, Instant now);

}  // namespace schedulerd::ctl
