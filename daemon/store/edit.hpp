#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/job/stored.hpp"
#include "daemon/store/ledger.hpp"

namespace schedulerd {

using RemoveOutput = std::function<void(RunKey)>;

/// What a committed `Edit` did to the ledgers.
struct Footprint {
  std::map<std::string, Ledger, std::less<>> ledgers;  ///< As they now stand.
  std::int64_t output_growth = 0;
};

/// One write transaction. Every change to records goes through it, which keeps ledgers and output files in step.
/// A file goes before the commit, so that a crash leaves none that no record knows of.
class Edit {
 public:
  Edit(Database& database, const RemoveOutput& remove_output);

  /// `output_limit` is the limit under which its output was written.
  void put(const StoredRecord& stored, std::int64_t output_limit);
  /// As if the record had never been.
  void drop(RowKey key);
  /// Its job remembers that it has gone.
  void prune(RowKey key);
  /// The record stays.
  void evict_output(std::string_view ledger_name, RowKey key);

  Ledger& ledger(std::string_view name);
  std::int64_t output_growth() const { return footprint_.output_growth; }

  Footprint commit();

 private:
  std::int64_t enter_in_ledger(const StoredRecord& stored, std::int64_t output_limit);
  std::optional<Record> erase(RowKey key);
  void set_output(std::string_view ledger_name, RowKey key, std::int64_t bytes);

  Database& database_;
  const RemoveOutput& remove_output_;
  Transaction transaction_;
  Footprint footprint_;
};

}  // namespace schedulerd
