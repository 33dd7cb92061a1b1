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

/// `describe`, with what sets this run apart: "failed, exit 1 (manual, attempt 2) on db1".
std::string describe_fully(const Record& record);

/// Records, a row each, with their start or else their due time.
class RecordTable {
 public:
  struct Style {
    std::optional<Instant> now;  ///< Times are also given relative to it.
    std::optional<Zone> zone;    ///< Times are in it, and say so. By default they are in the host's.
    bool names_job = true;
  };

  explicit RecordTable(Style style);

  void add(const Record& record);
  const Table& table() const { return table_; }

 private:
  Style style_;
  Table table_;
};

}  // namespace schedulerd::ctl
