#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/result.hpp"
#include "common/base/time.hpp"
#include "common/schedule/pattern.hpp"
#include "common/schedule/zone.hpp"

namespace schedulerd {

/// Times at which a job must not run: a local day, a range of days, or a cron expression, of which five fields cover
/// their whole minute and more cover their second.
class Exclusion {
 public:
  [[nodiscard]] static Result<Exclusion> parse(std::string_view text);

  /// If `time` is excluded, a later time such that all before it are too: the end of the days, or of as many matching
  /// seconds, minutes or hours as are cheap to tell. A search can go on from there.
  [[nodiscard]] std::optional<Instant> covers_until(Instant time, Zone zone) const;

  [[nodiscard]] const std::string& text() const { return text_; }

  bool operator==(const Exclusion& other) const { return text() == other.text(); }

 private:
  struct Days {
    LocalSeconds begin;
    LocalSeconds end;
  };
  using Times = std::variant<Days, CronPattern>;

  Exclusion(std::string_view text, const Times& times) : text_(text), times_(times) {}

  static Result<Exclusion> parse_days(std::string_view text);

  std::string text_;
  Times times_;
};

}  // namespace schedulerd
