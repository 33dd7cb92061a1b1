#pragma once

#include <absl/time/time.h>

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "common/schedule/zone.hpp"

namespace schedulerd {

/// One version of a zone's rules. Abseil is the authority; this keeps its answers as tables of spans, one for each
/// stretch of about a year that is asked about, so that a look-up takes no lock and no search.
class ZoneRules {
 public:
  ZoneRules(std::string name, absl::TimeZone source) : name_(std::move(name)), source_(source) {}
  ~ZoneRules();

  const std::string& name() const { return name_; }
  ZoneSpan span_at(UtcSeconds time) const;
  std::string format(UtcSeconds time) const;

 private:
  using Table = std::vector<ZoneSpan>;

  Table survey(std::int64_t index) const;
  const Table& table(std::int64_t index) const;
  std::int32_t offset_at(UtcSeconds time) const;

  std::string name_;
  absl::TimeZone source_;
  mutable std::array<std::atomic<const Table*>, 256> tables_{};  ///< From 1970 to 2242; other years are not kept.
};

}  // namespace schedulerd
