#include "common/schedule/cron.hpp"

#include <algorithm>

// Each search walks the zone's spans. Within one span local time is UTC plus a constant, so the pattern does the work,
// and the daylight-saving rule comes down to which local times the span answers for.

namespace schedulerd {
namespace {

/// More than any two offsets of a zone differ by.
constexpr std::int64_t widest_change = 2 * seconds_per_day;

/// The first local time that is due in `span` at `from` or later. It lies before the span's own times if the span makes
/// up for a gap, and after its first ones if they are a second pass that does not count.
LocalSeconds first_local(const CronPattern& pattern, const ZoneSpan& span, UtcSeconds from) {
  const bool follows_clock =
      span.offset > span.offset_before ? pattern.hours == CronPattern::all_hours : pattern.sweeps;
  const LocalSeconds opening = span.begin + (follows_clock ? span.offset : span.offset_before);
  return from <= span.begin ? opening : std::max(opening, from + span.offset);
}

/// A time in a gap is due when the gap ends.
UtcSeconds due_in(const ZoneSpan& span, LocalSeconds match) { return std::max(match - span.offset, span.begin); }

}  // namespace

Result<CronSchedule> CronSchedule::parse(std::string_view text, std::optional<Dialect> dialect, Zone zone) {
  // One due time asks for its expression several times in a row, and so do jobs that are due together.
  static thread_local struct {
    std::string text;
    std::optional<Dialect> dialect;
    std::optional<CronPattern> pattern;
  } last;
  if (!last.pattern || last.text != text || last.dialect != dialect) {
    const auto pattern = CronPattern::parse(text, dialect);
    if (!pattern) return pattern.error();
    last.text = text;
    last.dialect = dialect;
    last.pattern = *pattern;
  }
  return CronSchedule{*last.pattern, zone};
}

std::optional<Instant> CronSchedule::next_after(Instant after) const {
  std::optional<LocalSeconds> match;
  LocalSeconds searched_from = 0;
  for (UtcSeconds from = second_of(after) + 1; from < calendar_end;) {
    const ZoneSpan span = zone_.span_at(from);
    const LocalSeconds local = first_local(pattern_, span, from);
    if (!match || local < searched_from || local > *match) {
      match = pattern_.first_from(local);
      searched_from = local;
    }
    if (match && due_in(span, *match) < std::min(span.end, calendar_end)) return instant_of(due_in(span, *match));

    // Close to its end, the next span may go over the same local times again. Otherwise none before the match matters.
    const bool may_repeat = span.end - from < widest_change;
    if (!match && !may_repeat) break;
    from = may_repeat ? span.end : std::max(span.end, *match - widest_change);
  }
  return std::nullopt;
}

std::optional<Instant> CronSchedule::last_until(Instant until) const {
  for (UtcSeconds to = second_of(until); to >= calendar_begin;) {
    const ZoneSpan span = zone_.span_at(to);
    const auto match = pattern_.last_until(to + span.offset);
    if (match && *match >= first_local(pattern_, span, span.begin)) return instant_of(due_in(span, *match));

    const bool may_repeat = to - span.begin < widest_change;
    if (!match && !may_repeat) break;
    to = may_repeat ? span.begin - 1 : std::min(span.begin - 1, *match + widest_change);
  }
  return std::nullopt;
}

std::int64_t CronSchedule::count_between(Instant after, Instant until) const {
  const UtcSeconds end = second_of(until) + 1;
  std::int64_t count = 0;
  for (UtcSeconds from = second_of(after) + 1; from < end;) {
    const ZoneSpan span = zone_.span_at(from);
    const LocalSeconds local = first_local(pattern_, span, from);
    // The times in a gap and the one that ends it are a single due time.
    const LocalSeconds after_gap = std::max(local, span.begin + span.offset + 1);
    from = std::min(span.end, end);
    count +=
        std::min<std::int64_t>(pattern_.count(local, after_gap), 1) + pattern_.count(after_gap, from + span.offset);
  }
  return count;
}

}  // namespace schedulerd
