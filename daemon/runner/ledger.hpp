#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/file.hpp"
#include "common/job/record.hpp"

namespace schedulerd::runner {

/// One run's place in the ledger.
struct LedgerSlot {
  int file = -1;
  std::int64_t position = 0;

  /// Enters the calling process. Safe in a child that shares our memory.
  void sign(RunId run) const;
};

/// A file of the live runs' processes, by which a runner that has no cgroups finds what its predecessor left.
class Ledger {
 public:
  /// Kills what is left of the runs in `file`, waits for that, and empties it.
  explicit Ledger(Descriptor file);

  [[nodiscard]] LedgerSlot take();
  void release(LedgerSlot slot);

 private:
  Descriptor file_;
  std::int64_t end_;
  std::vector<std::int64_t> vacant_;
};

}  // namespace schedulerd::runner
