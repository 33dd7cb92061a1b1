#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/time.hpp"
#include "common/schedule/zone.hpp"

namespace schedulerd {

/// A time as a job file gives it: RFC 3339, or a date with or without a time of day that a zone has yet to place.
class Moment {
 public:
  [[nodiscard]] static Result<Moment> parse(std::string_view text);

  /// A skipped local time is the end of its gap; a repeated one is its first pass; a date is its first instant.
  [[nodiscard]] Instant in(Zone zone) const;

  /// The same, except that a date is its last instant.
  [[nodiscard]] Instant end_in(Zone zone) const;

  /// The local midnight at which it begins, if it is a date alone.
  [[nodiscard]] std::optional<LocalSeconds> date() const;

  /// Text that parses to an equal value.
  [[nodiscard]] std::string text() const;

  bool operator==(const Moment&) const = default;

 private:
  enum class Form : std::uint8_t { date, local, absolute };

  Moment(Form form, Duration since_1970) : form_(form), since_1970_(since_1970) {}

  Form form_;
  Duration since_1970_;  ///< In UTC if the form is absolute, else on the zone's clocks.
};

enum class Tense { past, future };

/// A time on the command line: a `Moment`, "now", "02:30" (the last or the next one), or "2h" (ago or from now).
[[nodiscard]] Result<Instant> parse_time(std::string_view text, Zone zone, Instant now, Tense tense);

}  // namespace schedulerd
