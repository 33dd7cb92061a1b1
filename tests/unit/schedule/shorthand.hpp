#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/schedule/cron.hpp"
#include "common/schedule/moment.hpp"

namespace schedulerd {

inline Zone zone_of(std::string_view name) { return *Zone::named(name); }

inline Instant utc(std::string_view text) { return Moment::parse(text)->in(zone_of("UTC")); }

inline CronSchedule cron(std::string_view text, std::string_view zone = "UTC") {
  return *CronSchedule::parse(text, std::nullopt, zone_of(zone));
}

/// Up to `count` due times after `from`, in RFC 3339.
inline std::vector<std::string> due_times(const CronSchedule& schedule, std::string_view from, std::size_t count) {
  std::vector<std::string> times;
  for (auto due = schedule.next_after(utc(from)); due && times.size() < count; due = schedule.next_after(*due)) {
    times.push_back(format_utc(*due));
  }
  return times;
}

/// The whole text of the error, or "accepted".
template <typename T>
std::string refusal(const Result<T>& result) {
  return result ? "accepted" : result.error().text();
}

}  // namespace schedulerd
