#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/schedule/cron.hpp"
#include "common/schedule/exclusion.hpp"
#include "common/schedule/moment.hpp"

namespace schedulerd {

enum class TriggerKind : std::uint8_t {
  cron,
  fixed_rate,
  fixed_delay,
  at,
  delay,  ///< `initialDelay` alone.
  boot,
  after,
  off,  ///< `"cron": "-"`.
};

enum class AfterOn : std::uint8_t { success, failure, any };

/// One source of due times, less the text of its cron expression, which differs from job to job where this seldom does.
struct Trigger {
  TriggerKind kind = TriggerKind::cron;
  std::optional<Dialect> dialect;
  Duration interval{};  ///< Above zero for `fixed_rate` and `fixed_delay`.
  Duration initial_delay{};
  std::optional<Moment> at;
  std::string after_job;
  AfterOn after_on = AfterOn::success;

  Zone zone;
  std::optional<Moment> start_at;
  std::optional<Moment> end_at;
  Duration jitter{};
  std::vector<Exclusion> exclude;  ///< Calendars are replaced by their entries.

  bool operator==(const Trigger&) const = default;
};

}  // namespace schedulerd
