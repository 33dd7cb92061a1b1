#include "daemon/report/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/schedule/duration.hpp"
#include "common/schedule/moment.hpp"
#include "daemon/report/severity.hpp"

namespace schedulerd {
namespace {

constexpr std::int64_t most_columns = 1000;
constexpr std::size_t times_per_request = 64;
constexpr std::size_t most_known_crons = 1024;

/// The job's one trigger, if nothing bends it.
const Trigger* plain_trigger(const JobView& view) {
  if (view.job.triggers().size() != 1 || view.pause) return nullptr;
  const Trigger& trigger = view.job.triggers().front();
  return trigger.jitter == Duration{} && trigger.exclude.empty() && !trigger.end_at ? &trigger : nullptr;
}

void paint(char& cell, char letter) {
  if (outranks(letter, cell)) cell = letter;
}

}  // namespace

Result<Timeline> Timeline::over(std::string_view from, std::string_view length, std::int64_t columns, Instant now) {
  if (columns < 1 || columns > most_columns) {
    return Error{fmt::format("columns: {} is not from 1 to {}", columns, most_columns)};
  }
  const Result<Duration> span = parse_duration(length.empty() ? "24h" : length);
  if (!span) return span.error().at("for");
  if (*span < 1ms) return Error{"for: the span is too short", R"(write a duration such as "6h")"};
  if (from.empty()) {
    // Columns begin at round times, so that the runs of 03:00 are in the column of 03:00.
    const Duration into_column = now.time_since_epoch() % std::max(*span / columns, 1us);
    return Timeline{now - into_column - *span / 2, *span, static_cast<std::size_t>(columns), now};
  }
  const Result<Instant> start = parse_time(from, Zone{}, now, Tense::past);
  if (!start) return start.error().at("from");
  return Timeline{*start, *span, static_cast<std::size_t>(columns), now};
}

Timeline::Timeline(Instant from, Duration length, std::size_t columns, Instant now)
    : from_(from), to_(from + length), now_(now), load_(columns) {}

// At most 200 years of microseconds times `most_columns`, which fits in 63 bits.
std::size_t Timeline::column_of(Instant time) const {
  return (std::clamp(time, from_, to_ - Duration{1}) - from_) * std::ssize(load_) / (to_ - from_);
}

Instant Timeline::start_of(std::size_t column) const {
  const std::int64_t columns = std::ssize(load_);
  return from_ + ((to_ - from_) * static_cast<std::int64_t>(column) + Duration{columns - 1}) / columns;
}

void Timeline::draw_coming(const Subject& job, std::string& cells) {
  if (!job.view.next || *job.view.next >= to_ || now_ >= to_) return;
  const Load starts = coming(job.view, job.due_times);
  for (std::size_t column = 0; column < starts.size(); ++column) {
    if (starts[column] > 0) cells[column] = 'd';
    load_[column] += starts[column];
  }
}

/// Frequent jobs are many due times each, so the common kinds are not asked for one by one.
Timeline::Load Timeline::coming(const JobView& view, const Forecast& due_times) {
  const Trigger* trigger = plain_trigger(view);
  if (trigger == nullptr) return coming_one_by_one(due_times);
  if (trigger->kind == TriggerKind::fixed_rate || trigger->kind == TriggerKind::fixed_delay) {
    const std::vector<Instant> next = due_times(now_, to_, 2);
    // After a reschedule the first gap is another.
    if (next.size() == 2 && next[1] - next[0] == trigger->interval) return coming_evenly(next[0], trigger->interval);
  }
  if (trigger->kind != TriggerKind::cron) return coming_one_by_one(due_times);

  const std::tuple key{&view.job.profile(), view.job.cron_text(0), *view.next};
  if (const auto known = known_crons_.find(key); known != known_crons_.end()) return known->second.starts;
  if (known_crons_.size() == most_known_crons) known_crons_.clear();
  return known_crons_.emplace(key, KnownCron{view.job, coming_one_by_one(due_times)}).first->second.starts;
}

Timeline::Load Timeline::coming_evenly(Instant first, Duration interval) const {
  const auto starts_before = [&](Instant time) {
    return time <= first ? 0 : (time - first - Duration{1}) / interval + 1;
  };
  Load starts(load_.size());
  std::int64_t before = starts_before(from_);
  for (std::size_t column = 0; column < starts.size(); ++column) {
    starts[column] = starts_before(start_of(column + 1)) - before;
    before += starts[column];
  }
  return starts;
}

/// Where one column holds more than `times_per_request`, the rest of it is taken to go on at the same rate.
Timeline::Load Timeline::coming_one_by_one(const Forecast& due_times) const {
  Load starts(load_.size());
  for (Instant after = std::max(now_, from_ - Duration{1}); after < to_ - Duration{1};) {
    const std::vector<Instant> times = due_times(after, to_ - Duration{1}, times_per_request);
    for (const Instant time : times) ++starts[column_of(time)];
    if (times.size() < times_per_request) break;
    after = times.back();
    const std::size_t column = column_of(after);
    if (column != column_of(times.front())) continue;
    const Duration gap = std::max((after - times.front()) / (std::ssize(times) - 1), Duration{1});
    const Instant column_end = start_of(column + 1) - Duration{1};
    starts[column] += (column_end - after) / gap;
    after = column_end;
  }
  return starts;
}

void Timeline::draw_past(const Mark& mark, std::string& cells) {
  if (mark.started && from_ <= *mark.started && *mark.started < to_) ++load_[column_of(*mark.started)];
  const char letter = letter_of(mark.outcome);
  Span span{mark.started.value_or(mark.span.first), is_open(mark.outcome) ? now_ : mark.span.last};
  span.last = std::max(span.first, span.last);
  if (!span.overlaps({from_, to_ - Duration{1}})) return;

  // A few due times far apart are drawn as such, not as a bar from the first to the last.
  const Duration gap = mark.count > 1 ? (span.last - span.first) / (mark.count - 1) : Duration{};
  if (gap > start_of(1) - from_) {
    const std::int64_t passed = std::max<std::int64_t>((from_ - span.first + gap - Duration{1}) / gap, 0);
    for (Instant time = span.first + passed * gap; time <= span.last && time < to_; time += gap) {
      paint(cells[column_of(time)], letter);
    }
    return;
  }
  const std::size_t last = column_of(span.last);
  for (std::size_t column = column_of(span.first); column <= last; ++column) paint(cells[column], letter);
}

Result<Json::Array> Timeline::draw(std::span<const Subject> jobs, Reader& reader) {
  std::vector<std::string_view> names;
  std::vector<std::string> cells(jobs.size(), std::string(load_.size(), ' '));
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    names.push_back(jobs[row].view.job.name());
    draw_coming(jobs[row], cells[row]);
  }
  const Status drawn = reader.each_mark(names, {from_, to_ - Duration{1}},
                                        [&](std::size_t row, const Mark& mark) { draw_past(mark, cells[row]); });
  if (!drawn) return drawn.error();

  Json::Array rows(jobs.size());
  for (std::size_t row = 0; row < jobs.size(); ++row)
    rows[row].add("job", names[row]).add("cells", std::move(cells[row]));
  return rows;
}

Json Timeline::frame() const {
  return Json::Object{{"from", from_}, {"to", to_}, {"now", now_}, {"load", Json::Array(load_.begin(), load_.end())}};
}

}  // namespace schedulerd
