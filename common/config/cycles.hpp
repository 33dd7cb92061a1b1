#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "common/job/job.hpp"

namespace schedulerd {

bool has_leader(const Job& job);

/// Cycles of `after` triggers that can be reached from `starts`, no two of which share a job. In each, a job follows
/// the next, and the last the first.
std::vector<std::vector<Job>> find_cycles(std::span<const Job> starts,
                                          const std::function<Job(std::string_view)>& find);

}  // namespace schedulerd
