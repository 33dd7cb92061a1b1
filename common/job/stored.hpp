#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job/record.hpp"

namespace schedulerd {

/// What the engine must remember of one job. A job that has only ever waited needs none.
struct StoredJob {
  std::string name;
  std::string state;                ///< Opaque to the store.
  std::optional<Instant> vanished;  ///< Since when no source has defined it.
};

struct StoredRecord {
  Record record;
  std::string progress;    ///< What the engine needs to carry on with an open attempt; else empty. Opaque to the store.
  bool concludes = false;  ///< This write gives the run its final outcome, once. Not read back.
  bool elsewhere = false;  ///< Its output is on another host. Not read back.
};

/// What to store, in one transaction. A later entry replaces an earlier one of the same key or name.
struct Writes {
  std::vector<StoredRecord> records;
  std::vector<RunKey> dropped;  ///< Records to delete, with their output, after those above are written.
  std::vector<StoredJob> jobs;
  std::optional<std::string> engine_state;  ///< Opaque to the store.

  bool empty() const { return records.empty() && dropped.empty() && jobs.empty() && !engine_state; }
};

/// What the engine starts from: the sum of all `Writes`, less the records that are not open.
struct Stored {
  std::vector<StoredRecord> open_records;  ///< By rising key.
  std::vector<StoredJob> jobs;
  std::string engine_state;  ///< Empty at the first start.
};

}  // namespace schedulerd
