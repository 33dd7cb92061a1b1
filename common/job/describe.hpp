#pragma once

#include <string>

#include "common/job/job.hpp"

namespace schedulerd {

/// For listings: "30 2 * * *", "every 5s", "10m after each run", "after dump", "by hand". Several are joined by "; ".
std::string schedule_text(const Job& job);

/// The triggers in plain English, with their zone, bounds, jitter and exclusions.
std::string schedule_in_words(const Job& job);

/// The zone in which to show the job's times: the first that a trigger names, else the host's.
Zone zone_of(const Job& job);

}  // namespace schedulerd
