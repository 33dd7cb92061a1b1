#pragma once

#include <string>
#include <vector>

#include "common/schedule/cron.hpp"

namespace schedulerd {

/// The schedule in plain English, without its zone: "at 02:30 on Monday to Friday", "every 5 minutes".
[[nodiscard]] std::string describe(const CronSchedule& schedule);

/// What the changes of the zone's clocks in the year that follows `after` do to the schedule, a sentence for each that
/// moves, drops or repeats a time of day. Empty for a schedule that runs in every hour.
[[nodiscard]] std::vector<std::string> daylight_saving_notes(const CronSchedule& schedule, Instant after);

}  // namespace schedulerd
