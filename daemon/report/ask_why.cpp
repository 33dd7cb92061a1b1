#include <algorithm>

#include "common/schedule/moment.hpp"
#include "daemon/report/why.hpp"

namespace schedulerd {
namespace {

constexpr Duration tick{1};
constexpr Duration search_horizon = std::chrono::years{200};

/// The whole day, minute or second that `text` names, so that "02:30" finds a run due at 02:30:17.
Result<Span> span_named_by(std::string_view text, Zone zone, Instant now) {
  const Result<Instant> time = parse_time(text, zone, now, Tense::past);
  if (!time) return time.error();
  const auto first_colon = text.find(':');
  if (first_colon == std::string_view::npos) {
    if (const Result<Moment> date = Moment::parse(text)) return Span{date->in(zone), date->end_in(zone)};
    const Instant second = std::chrono::floor<std::chrono::seconds>(*time);
    const bool is_seconds_ago = (now - *time) % 1min != Duration{};
    if (is_seconds_ago) return Span{second, second + 1s - tick};
  }
  const std::string_view seconds = text.substr(std::min(first_colon, text.size())).substr(0, 7);
  const bool has_seconds = seconds.size() > 3 && seconds[3] == ':';
  if (has_seconds && seconds.ends_with('.')) return Span{*time, *time + 1ms - tick};
  if (has_seconds) return Span{*time, *time + 1s - tick};
  const Instant minute = std::chrono::floor<std::chrono::minutes>(*time);
  return Span{minute, minute + 1min - tick};
}

std::optional<Instant> first_due(const Forecast& due_times, Instant after, Instant until) {
  if (after >= until) return std::nullopt;
  const std::vector<Instant> times = due_times(after, until, 1);
  return times.empty() ? std::nullopt : std::optional{times.front()};
}

/// By halving, since a schedule only looks forward.
std::optional<Instant> last_due(const Forecast& due_times, Instant after, Instant until) {
  std::optional<Instant> last = first_due(due_times, after, until);
  while (last && *last < until) {
    const Instant middle = *last + (until - *last) / 2;
    if (const auto later = first_due(due_times, middle, until)) {
      last = later;
    } else {
      until = middle;
    }
  }
  return last;
}

/// Users ask about the time that they wrote in the job, and jitter moves the due time past it.
void match_crons(const Job& job, WhyQuestion& question) {
  const Span asked = *question.asked;
  for (std::size_t position = 0; position < job.triggers().size(); ++position) {
    const Trigger& trigger = job.triggers()[position];
    if (trigger.kind != TriggerKind::cron) continue;
    const CronSchedule cron = job.cron(position);
    const std::optional<Instant> named = cron.last_until(asked.last);
    if (!named || !asked.contains(*named)) continue;
    question.matches_cron = true;
    question.asked->last = std::max(question.asked->last, *named + trigger.jitter);
  }
}

}  // namespace

Result<WhyQuestion> ask_why(WhySubject subject, std::string_view time, Instant now, const Forecast& due_times) {
  WhyQuestion question{.subject = std::move(subject), .now = now};
  const std::optional<JobView>& view = question.subject.view;
  if (view && !view->job.triggers().empty()) question.zone = view->job.triggers().front().zone;
  if (time.empty()) return question;

  const Result<Span> asked = span_named_by(time, question.zone, now);
  if (!asked) return asked.error();
  question.asked = *asked;
  if (!view) return question;

  match_crons(view->job, question);
  // The present schedule says nothing of the time before it began.
  const Instant start = std::min(question.subject.scheduled_since.value_or(now), now) - tick;
  const auto [first, last] = *question.asked;
  question.due_before = last_due(due_times, start, first - tick);
  question.due_within = first_due(due_times, std::max(start, first - tick), last);
  question.due_after = first_due(due_times, std::max(start, last), std::max(start, last) + search_horizon);
  return question;
}

}  // namespace schedulerd
