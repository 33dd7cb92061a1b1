#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/time.hpp"
#include "common/schedule/dialect.hpp"
#include "common/schedule/pattern.hpp"
#include "common/schedule/zone.hpp"

namespace schedulerd {

/// When a cron expression is due in one zone. Immutable; never reads a clock. Parsing allocates nothing for the
/// common forms and is quick enough to repeat at each due time.
class CronSchedule {
 public:
  /// Without a dialect, the number of fields decides. "-" and "@reboot" are not schedules and are refused here.
  [[nodiscard]] static Result<CronSchedule> parse(std::string_view text, std::optional<Dialect> dialect, Zone zone);

  /// The first due time strictly after `after`, or nothing if none remains.
  [[nodiscard]] std::optional<Instant> next_after(Instant after) const;

  /// The last due time at or before `until`.
  [[nodiscard]] std::optional<Instant> last_until(Instant until) const;

  /// How many due times lie in (`after`, `until`], without visiting each: ten years take microseconds.
  [[nodiscard]] std::int64_t count_between(Instant after, Instant until) const;

  /// Whether it carries on through a repeated hour: every hour matches, or the minutes start with `*`, `/` or `0/`.
  [[nodiscard]] bool sweeps() const { return pattern_.sweeps; }

  /// False if no year has its date, as for 30 February. Does not depend on the clock.
  [[nodiscard]] bool ever_fires() const { return pattern_.ever_matches(); }

  [[nodiscard]] const CronPattern& pattern() const { return pattern_; }
  [[nodiscard]] Zone zone() const { return zone_; }

 private:
  CronSchedule(const CronPattern& pattern, Zone zone) : pattern_(pattern), zone_(zone) {}

  CronPattern pattern_;
  Zone zone_;
};

}  // namespace schedulerd
