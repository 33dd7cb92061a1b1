#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <string>
#include <string_view>

#include "common/engine/job_table.hpp"
#include "common/engine/ledger.hpp"

// Which due times have passed, and which of those run. One mechanism serves a due time that is on time and ten years
// of them, whatever kept the daemon away. Changes nothing.

namespace schedulerd {

struct Due {
  enum class Fate { missed, excluded, runs, runs_late };

  Instant time;                      ///< Jitter included.
  const Trigger* trigger = nullptr;  ///< None for a time that `reschedule` gave.
  Duration gap = Duration::max();    ///< To the trigger's next due time.
  Fate fate = Fate::missed;
};

/// The due times of a job between its cursors and some time.
struct Passed {
  std::optional<DueSpan> older;            ///< Counted without being visited.
  absl::InlinedVector<Due, 2> recent;      ///< Rising; triggers that are due at one instant give one.
  absl::InlinedVector<Cursor, 2> cursors;  ///< Past them all.

  /// All of them.
  std::optional<DueSpan> span() const;
  void drop_first();
};

/// `to_run`: some may run, so a `fixedDelay` that is made up has only one due time, and enough of the others are
/// visited.
Passed passed_until(const Slot& slot, Instant until, bool to_run, std::string_view host);

/// Gives each of `recent` its fate.
void decide_fates(Passed& passed, const Policy& policy, Instant now);

/// The exclusion that covers `time`, and until when.
std::optional<std::pair<const Exclusion*, Instant>> exclusion_at(const Trigger& trigger, Instant time);

Cause cause_of(const Due& due);

}  // namespace schedulerd
