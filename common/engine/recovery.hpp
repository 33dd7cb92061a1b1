#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/engine/state.hpp"

// Squares the engine's runs with those that the runner has, after either was away.

namespace schedulerd {

void restore_runs(State& state, std::vector<StoredRecord> records);
void attach_runner(State& state, std::string_view incarnation, std::span<const KnownRun> known);

}  // namespace schedulerd
