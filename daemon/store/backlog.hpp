#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "daemon/store/edit.hpp"
#include "daemon/store/store.hpp"

namespace schedulerd {

/// Batches that are not on disk yet, merged into one: of each record, job and source only the last version.
class Backlog {
 public:
  /// `highest_stored` is the last run that has a record on disk.
  Backlog(Database& database, const RemoveOutput& remove_output, RunId highest_stored);

  void add(Batch batch);

  /// Gives up finished records, failures last and the oldest first, until about `limit` are left; says how many.
  /// Everything else is bounded by what the engine holds in memory anyway.
  std::int64_t shed(std::size_t limit);

  /// Stores all of it and is then empty, or throws and is unchanged.
  Footprint write(std::int64_t output_limit);

  std::size_t record_count() const { return records_.size(); }

 private:
  struct Rest {
    std::set<RunKey> dropped;
    std::map<std::string, Span> shed;  ///< By ledger.
    std::map<std::string, StoredJob> jobs;
    std::optional<std::string> engine_state;
    std::map<std::string, std::optional<std::string>> sources;  ///< Nothing removes it.
  };

  void add_record(StoredRecord stored);
  void drop(RunKey key);
  bool may_be_on_disk(RunKey key) const { return key.id <= highest_stored_; }

  Database& database_;
  const RemoveOutput& remove_output_;
  RunId highest_stored_;
  std::map<RunKey, StoredRecord> records_;
  std::size_t sheddable_ = 0;  ///< No fewer than the records that `shed` could give up.
  Rest rest_;
};

}  // namespace schedulerd
