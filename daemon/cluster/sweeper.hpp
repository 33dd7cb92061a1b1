#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/engine/fleet.hpp"
#include "daemon/cluster/postgres.hpp"

namespace schedulerd {

/// Keeps the shared tables within the `history` settings. Each host prunes the jobs that it writes to.
class Sweeper {
 public:
  struct Work {
    std::int64_t runs_per_job = 0;
    std::vector<std::string> jobs;
    std::optional<Duration> keep;  ///< If it is time to look for vanished jobs and hosts.
  };

  void count(std::span<const Offer> offers, std::int64_t runs_per_job);
  Work take_work(std::int64_t runs_per_job, Duration keep, Uptime now);

  static void sweep(Postgres& database, const Work& work);

 private:
  std::map<std::string, std::int64_t> allowances_;  ///< How many records a job may get before it is pruned again.
  std::set<std::string> due_;
  std::string last_pruned_;
  std::optional<Uptime> last_search_;
};

}  // namespace schedulerd
