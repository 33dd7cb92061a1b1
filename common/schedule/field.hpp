#pragma once

#include <string_view>

#include "common/base/result.hpp"
#include "common/schedule/pattern.hpp"

namespace schedulerd {

/// Adds what one field of a cron expression matches to `pattern`, by the rules of that pattern's dialect.
Status parse_cron_field(CronField field, std::string_view text, CronPattern& pattern);

}  // namespace schedulerd
