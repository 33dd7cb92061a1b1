#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "common/job/record.hpp"

namespace schedulerd {

/// From `first` to `last`, both included.
struct Span {
  Instant first;
  Instant last;

  bool contains(Instant time) const { return first <= time && time <= last; }
  bool overlaps(const Span& other) const { return first <= other.last && other.first <= last; }
  Span joined(const Span& other) const { return {std::min(first, other.first), std::max(last, other.last)}; }
  bool operator==(const Span&) const = default;
};

/// From a record's first due time to its last.
inline Span due_span_of(const Record& record) { return {record.due, record.last_due.value_or(record.due)}; }

constexpr std::size_t outcome_count = static_cast<std::size_t>(Outcome::rejected) + 1;

/// What is known of a job however much of its history has been pruned. Hooks play no part in it.
struct Totals {
  std::array<std::int64_t, outcome_count> runs{};  ///< By final outcome; each due time of a merged record counts.
  std::optional<Instant> last_success;             ///< When it ended.
  std::optional<Duration> last_duration;
  std::optional<Duration> last_lateness;  ///< Of a first attempt that has ended.
  std::optional<Record> last_run;         ///< The latest attempt that started or failed; it may be running.
  std::optional<Span> pruned;             ///< Covers the due times whose records are gone.
};

}  // namespace schedulerd
