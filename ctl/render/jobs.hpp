#pragma once

#include <string>

#include "common/base/json.hpp"
#include "ctl/render/table.hpp"

namespace schedulerd::ctl {

// These show the summaries that the socket gives.

/// The table of `list`.
class JobTable {
 public:
  explicit JobTable(Instant now);

  void add(const Json& summary);
  const Table& table() const { return table_; }

 private:
  Instant now_;
  Table table_;
};

/// "dump: next run Mon 2027-03-01 09:00:00 CET (in 9h)", "dump: paused by root: disk swap", "dump: disabled".
std::string describe_prospect(const Json& summary, Instant now = read_clocks().wall);

/// A list of names or tags: "dump, poll".
std::string comma_separated(const Json& texts);

/// The page of `inspect`.
std::string render_inspection(const Json& job, Instant now, const Terminal& terminal);

}  // namespace schedulerd::ctl
