#include "common/schedule/zone_rules.hpp"

#include <algorithm>
#include <memory>

namespace schedulerd {
namespace {

/// A table covers 2^25 seconds, which is 388 days.
constexpr int table_bits = 25;

/// No zone has changed its clocks twice in so short a time.
constexpr std::int64_t probe_interval = 2 * seconds_per_day;

ZoneSpan span_containing(const std::vector<ZoneSpan>& spans, UtcSeconds time) {
  return *std::ranges::find_if(spans, [time](const ZoneSpan& span) { return time < span.end; });
}

}  // namespace

ZoneRules::~ZoneRules() {
  for (const auto& kept : tables_) delete kept.load();
}

ZoneSpan ZoneRules::span_at(UtcSeconds time) const {
  const std::int64_t index = time >> table_bits;
  if (index < 0 || index >= std::ssize(tables_)) return span_containing(survey(index), time);
  return span_containing(table(index), time);
}

std::string ZoneRules::format(UtcSeconds time) const {
  const absl::TimeZone::CivilInfo local = source_.At(absl::FromUnixSeconds(time));
  std::string text = format_utc(instant_of(time + local.offset));
  text[text.find('T')] = ' ';
  text.back() = ' ';
  return text += local.zone_abbr;
}

const ZoneRules::Table& ZoneRules::table(std::int64_t index) const {
  const Table* kept = tables_[index].load(std::memory_order_acquire);
  if (kept != nullptr) return *kept;
  auto fresh = std::make_unique<const Table>(survey(index));
  return tables_[index].compare_exchange_strong(kept, fresh.get()) ? *fresh.release() : *kept;
}

// Abseil's own list of transitions ends after 400 years, and is empty for a rule given in TZ. Its offsets always hold.
ZoneRules::Table ZoneRules::survey(std::int64_t index) const {
  // Starting early catches a repeated hour that reaches into this table from the one before.
  UtcSeconds known = (index << table_bits) - probe_interval;
  const UtcSeconds end = (index + 1) << table_bits;
  Table spans{{known, end, offset_at(known), offset_at(known)}};
  while (known < end - 1) {
    const std::int32_t offset = spans.back().offset;
    UtcSeconds probe = std::min(known + probe_interval, end - 1);
    if (offset_at(probe) != offset) {
      while (probe - known > 1) {
        const UtcSeconds middle = known + (probe - known) / 2;
        (offset_at(middle) == offset ? known : probe) = middle;
      }
      spans.back().end = probe;
      spans.push_back({probe, end, offset_at(probe), offset});
    }
    known = probe;
  }
  // A span must not claim a beginning that was not looked behind.
  spans.front().begin = std::min(index << table_bits, spans.front().end);
  return spans;
}

std::int32_t ZoneRules::offset_at(UtcSeconds time) const { return source_.At(absl::FromUnixSeconds(time)).offset; }

}  // namespace schedulerd
