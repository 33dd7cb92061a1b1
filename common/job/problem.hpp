#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/result.hpp"

namespace schedulerd {

enum class Severity : std::uint8_t { error, warning };

/// Something wrong or surprising in a definition. `file`, `job`, `field` and `remedy` may be empty.
struct Problem {
  Severity severity = Severity::error;
  std::string file;
  std::string job;
  std::string field;  ///< Such as "retry.delays" or "triggers[1].cron".
  std::string message;
  std::string remedy;

  bool is_error() const { return severity == Severity::error; }

  /// `file: job "dump": field: message` and the remedy, safe for a terminal. A warning starts with "warning: ".
  Error error() const;
  std::string text() const { return error().text(); }

  bool operator==(const Problem&) const = default;
};

using Problems = std::vector<Problem>;

bool has_errors(std::span<const Problem> problems);

/// As the socket and `--json` give them.
Json to_json(const Problem& problem);
Json to_json(const Problems& problems);

}  // namespace schedulerd
