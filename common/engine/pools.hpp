#pragma once

#include <absl/container/btree_set.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/engine/views.hpp"
#include "common/job/record.hpp"

namespace schedulerd {

/// Who holds a slot of each pool, and who waits for one: first due, first served. The pool "" has no bounds.
class Pools {
 public:
  /// Where the hooks of submissions run, since those have no job to keep them from piling up.
  static constexpr const char* for_hooks = "submit hooks";

  void resize(const PoolSizes& sizes);

  bool is_full(const std::string& pool) const;
  PoolSize size_of(const std::string& pool) const;

  void join(const std::string& pool, Instant ready, RunId run);
  void leave_queue(const std::string& pool, Instant ready, RunId run);
  void take_slot(const std::string& pool);
  void free_slot(const std::string& pool);

  /// A run that is first in its queue and has a slot to go to.
  std::optional<RunId> next_served();

  std::int64_t running() const;
  std::vector<PoolView> views() const;

 private:
  struct Use {
    std::int64_t running = 0;
    absl::btree_set<std::pair<Instant, RunId>> queue;
  };

  PoolSizes sizes_;
  std::map<std::string, Use> uses_;
  std::set<std::string> stirred_;  ///< Those that may be able to serve someone.
};

}  // namespace schedulerd
