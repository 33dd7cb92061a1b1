#pragma once

#include <optional>
#include <string>

#include "common/job/record.hpp"
#include "common/schedule/zone.hpp"
#include "ctl/render/table.hpp"

namespace schedulerd::ctl {

/// The parts of a record that are shown, from its JSON.
Record record_from(const Json& json);

Tone tone_of(Outcome outcome);

/// "run 12 of dump".
std::string run_title(const Record& record);

/// `describe`, with what sets this run apart: "failed, exit 1 (manual, attempt 2)".
std::string describe_fully(const Record& record);

/// Records, a row each, with their start or else their due time.
class RecordTable {
 public:
  /// With `now`, times are also given relative to it.
  RecordTable(Zone zone, std::optional<Instant> now);

  void add(const Record& record);
  const Table& table() const { return table_; }

 private:
  Zone zone_;
  std::optional<Instant> now_;
  Table table_;
};

}  // namespace schedulerd::ctl
