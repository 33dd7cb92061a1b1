#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/engine/state.hpp"

// Questions about a job. None changes anything.

namespace schedulerd {

/// The earliest due time ahead of the cursors, or `never`, and the trigger that gives it.
std::pair<Instant, const Trigger*> first_due(const Slot& slot, std::string_view host);

Forecast forecast_of(const State& state, const Slot& slot);
JobView view_of(const State& state, const Slot& slot, Instant now);
std::vector<Trouble> troubles_of(const State& state, Instant now);
std::string overdue_message(const Slot& slot);

}  // namespace schedulerd
