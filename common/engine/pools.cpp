#include "common/engine/pools.hpp"

#include <algorithm>
#include <limits>

namespace schedulerd {

void Pools::resize(const PoolSizes& sizes) {
  sizes_ = sizes;
  for (const auto& entry : uses_) stirred_.insert(entry.first);
}

PoolSize Pools::size_of(const std::string& pool) const {
  constexpr std::int64_t boundless = std::numeric_limits<std::int32_t>::max();
  if (pool.empty()) return {boundless, boundless};
  if (pool == for_hooks) return {.limit = 16};
  const auto found = sizes_.find(pool);
  return found == sizes_.end() ? PoolSize{} : found->second;
}

bool Pools::is_full(const std::string& pool) const {
  const auto use = uses_.find(pool);
  if (use == uses_.end()) return false;
  const PoolSize size = size_of(pool);
  const std::int64_t free_slots = std::max<std::int64_t>(size.limit - use->second.running, 0);
  return std::ssize(use->second.queue) - free_slots >= size.queue;
}

void Pools::join(const std::string& pool, Instant ready, RunId run) {
  uses_[pool].queue.emplace(ready, run);
  stirred_.insert(pool);
}

void Pools::leave_queue(const std::string& pool, Instant ready, RunId run) { uses_[pool].queue.erase({ready, run}); }

void Pools::take_slot(const std::string& pool) { ++uses_[pool].running; }

void Pools::free_slot(const std::string& pool) {
  --uses_[pool].running;
  stirred_.insert(pool);
}

std::optional<RunId> Pools::next_served() {
  for (auto pool = stirred_.begin(); pool != stirred_.end(); pool = stirred_.erase(pool)) {
    const Use& use = uses_[*pool];
    if (!use.queue.empty() && use.running < size_of(*pool).limit) return use.queue.begin()->second;
  }
  return std::nullopt;
}

std::int64_t Pools::running() const {
  std::int64_t running = 0;
  for (const auto& entry : uses_) running += entry.second.running;
  return running;
}

std::vector<PoolView> Pools::views() const {
  std::map<std::string, PoolView> by_name;
  for (const auto& [name, size] : sizes_) by_name[name] = {name, size};
  for (const auto& [name, use] : uses_) {
    if (name.empty() || (use.running == 0 && use.queue.empty())) continue;
    by_name[name] = {name, size_of(name), use.running, std::ssize(use.queue)};
  }
  std::vector<PoolView> views;
  views.reserve(by_name.size());
  for (auto& entry : by_name) views.push_back(std::move(entry.second));
  return views;
}

}  // namespace schedulerd
