#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/engine/fleet.hpp"
#include "common/job/job.hpp"
#include "daemon/cluster/postgres.hpp"

namespace schedulerd {

/// A host of the fleet, for `status`.
struct NodeView {
  std::string name;
  std::string version;
  bool alive = false;
  Instant last_seen;
  Words differs;  ///< The jobs that it defines otherwise than this host does.
};

/// Tells the fleet that this host lives, and finds out which others do.
class Attendance {
 public:
  static constexpr Duration interval = 1s;

  Attendance(Postgres& database, Member member);

  /// The cluster jobs of this host.
  void declare(std::span<const Job> jobs);

  struct Call {
    Roll roll;
    std::vector<NodeView> nodes;  ///< By name.
    std::optional<Error> bar;     ///< Why this host may not take part.
  };
  /// Call it every `interval`. `ready`: this host would take part.
  Call call_roll(bool ready);

 private:
  using Hashes = std::map<std::string, std::string, std::less<>>;  ///< The hash of each job.

  /// How another host's jobs compare with those of this one.
  struct Comparison {
    Words differs;
    std::set<std::string, std::less<>> abstains;
  };

  Instant beat(bool ready);
  const Comparison& compare(const std::string& identity, const std::string& digest);
  Duration steady_lead(Duration least_ahead);

  Postgres& database_;
  Member member_;
  Uptime connected_ = read_clocks().uptime;
  Hashes definitions_;
  std::string digest_;
  std::map<std::string, Comparison> comparisons_;  ///< By digest.
  Duration ahead_{};                               ///< Of the database's clock, at least.
  Duration behind_{};
  Duration lead_{};
  bool takes_part_ = false;
};

}  // namespace schedulerd
