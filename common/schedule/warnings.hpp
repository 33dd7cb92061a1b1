#pragma once

#include <vector>

#include "common/base/result.hpp"
#include "common/schedule/cron.hpp"

namespace schedulerd {

/// What is legal but surprising in a schedule: an uneven step such as `*/59`, every minute of one hour as in
/// `* 3 * * *`, or both day fields restricted. Allocates nothing if there is nothing to say.
[[nodiscard]] std::vector<Error> cron_warnings(const CronSchedule& schedule);

}  // namespace schedulerd
