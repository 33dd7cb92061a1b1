#pragma once

#include <functional>
#include <vector>

#include "common/base/time.hpp"

namespace schedulerd {

/// `Engine::due_times` for one job. Called only before the function that takes it returns.
using DueTimes = std::function<std::vector<Instant>(Instant after, Instant until, std::size_t limit)>;

}  // namespace schedulerd
