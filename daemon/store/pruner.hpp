#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "daemon/store/edit.hpp"
#include "daemon/store/retention.hpp"

namespace schedulerd {

/// Brings the store within a `Retention`, in steps so short that a commit never waits long for one.
class Pruner {
 public:
  Pruner(Database& database, const RemoveOutput& remove_output, const Retention& retention);

  /// Must hear of every commit.
  void note(const Footprint& footprint);

  /// Removes up to `budget` records or outputs. Gives the time at which there is more to remove, which is `now` if
  /// there is already, or nothing if only a commit can bring that about. After a throw, make a new `Pruner`.
  std::optional<Instant> step(std::int64_t budget, Instant now);

 private:
  void note(std::string_view name, const Ledger& ledger);
  void survey();
  void trim_crowded(Edit& edit);
  bool trim(Edit& edit, const std::string& name);
  std::optional<Instant> expire_one_offs(Edit& edit, Instant now);
  std::optional<Instant> expire_vanished(Edit& edit, Instant now);
  void evict_output(Edit& edit);
  void prune_all(Edit& edit, Query keys);

  Database& database_;
  const RemoveOutput& remove_output_;
  Retention retention_;
  std::optional<std::string> surveyed_ = "";  ///< The last ledger looked at so far; nothing once all have been.
  std::set<std::string> crowded_;             ///< Ledgers with too many records.
  std::optional<std::int64_t> output_;        ///< Of all ledgers, once it has been summed.
  std::int64_t budget_ = 0;                   ///< What is left of this step's.
};

}  // namespace schedulerd
