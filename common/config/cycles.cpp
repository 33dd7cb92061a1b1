#include "common/config/cycles.hpp"

#include <algorithm>
#include <unordered_map>

namespace schedulerd {

bool has_leader(const Job& job) { return std::ranges::count(job.triggers(), TriggerKind::after, &Trigger::kind) > 0; }

std::vector<std::vector<Job>> find_cycles(std::span<const Job> starts,
                                          const std::function<Job(std::string_view)>& find) {
  // Depth first, with a path of its own: a chain may be longer than the stack is deep.
  constexpr std::size_t done = -1;
  std::unordered_map<std::string_view, std::size_t> place_in_path;
  std::vector<Job> path;
  std::vector<std::size_t> next_trigger;
  std::vector<std::vector<Job>> cycles;
  const auto cut_path_to = [&](std::size_t length) {
    for (const Job& job : std::span{path}.subspan(length)) place_in_path[job.name()] = done;
    path.resize(length);
    next_trigger.resize(length);
  };
  const auto visit = [&](const Job& job) {
    const auto [known, is_new] = place_in_path.emplace(job.name(), path.size());
    if (is_new) {
      path.push_back(job);
      next_trigger.push_back(0);
    } else if (const std::size_t first = known->second; first != done) {
      cycles.emplace_back(path.begin() + static_cast<std::ptrdiff_t>(first), path.end());
      cut_path_to(first);
    }
  };
  for (const Job& start : starts) {
    visit(start);
    while (!path.empty()) {
      if (next_trigger.back() == path.back().triggers().size()) {
        cut_path_to(path.size() - 1);
        continue;
      }
      const Trigger& trigger = path.back().triggers()[next_trigger.back()++];
      if (const Job leader = trigger.kind == TriggerKind::after ? find(trigger.after_job) : Job{}) visit(leader);
    }
  }
  return cycles;
}

}  // namespace schedulerd
