#include "common/engine/misfire.hpp"

#include <algorithm>

namespace schedulerd {
namespace {

/// Only a visit tells whether a due time is excluded, or shared by two triggers. Older ones count as missed.
constexpr std::int64_t most_visits = 10'000;
constexpr Duration on_time = 1s;
constexpr Duration least_grace = 50ms;

Misfire misfire_of(const Policy& policy, const Trigger* trigger) {
  return policy.misfire.value_or(trigger != nullptr && trigger->kind == TriggerKind::cron ? Misfire::skip
                                                                                          : Misfire::once);
}

std::int64_t visits_needed(const Job& job, const Trigger& trigger, bool to_run) {
  // Two at least, so that the first can be dropped and the span still has its ends.
  const std::int64_t for_policy = to_run && job.policy().misfire == Misfire::all ? job.policy().misfire_limit + 1 : 2;
  const bool needs_all = job.triggers().size() > 1 || (to_run && !trigger.exclude.empty());
  return needs_all ? std::max(most_visits, for_policy) : for_policy;
}

void widen(std::optional<DueSpan>& span, DueSpan more) {
  if (span) more = {std::min(span->first, more.first), std::max(span->last, more.last), span->count + more.count};
  span = more;
}

Cursor collect(Passed& passed, const Trigger& trigger, const DueTimes& times, Instant last, std::int64_t visits) {
  const Instant first = *times.first();
  std::optional<Instant> next = times.after(last);
  std::optional<Instant> nominal = last;
  for (; nominal && visits > 0; --visits) {
    passed.recent.push_back({times.jittered(*nominal), &trigger, next ? *next - *nominal : Duration::max()});
    next = nominal;
    nominal = *nominal == first ? std::nullopt : times.before(*nominal);
  }
  if (nominal) widen(passed.older, {times.jittered(first), times.jittered(*nominal), times.count_until(*nominal)});
  return times.past(last);
}

/// Of the times up to `last`, the first that is not excluded.
Instant first_to_run(const Trigger& trigger, const DueTimes& times, Instant last) {
  Instant time = *times.first();
  for (std::int64_t visits = 1; time < last && visits < most_visits && exclusion_at(trigger, time); ++visits) {
    time = *times.after(time);
  }
  return time;
}

bool is_excluded(const Due& due) { return due.trigger != nullptr && exclusion_at(*due.trigger, due.time); }

bool may_run(const Due& due, const Policy& policy, Instant now) {
  if (misfire_of(policy, due.trigger) != Misfire::skip) return true;
  const Duration grace = policy.misfire_grace.value_or(std::clamp<Duration>(due.gap / 10, 1min, 1h));
  return now - due.time <= std::max(grace, least_grace);
}

}  // namespace

std::optional<DueSpan> Passed::span() const {
  std::optional<DueSpan> all = older;
  if (!recent.empty()) widen(all, {recent.front().time, recent.back().time, std::ssize(recent)});
  return all;
}

void Passed::drop_first() {
  if (!older) {
    recent.erase(recent.begin());
  } else if (--older->count == 0) {
    older.reset();
  }
}

Passed passed_until(const Slot& slot, Instant until, bool to_run, std::string_view host) {
  Passed passed;
  const Job& job = slot.job;
  for (std::size_t index = 0; index < job.triggers().size(); ++index) {
    const Trigger& trigger = job.triggers()[index];
    const DueTimes times{job, index, slot.cursor(index), host};
    auto last = times.last_passed(until);
    if (last && to_run && trigger.kind == TriggerKind::fixed_delay &&
        misfire_of(job.policy(), &trigger) != Misfire::skip) {
      last = first_to_run(trigger, times, *last);
    }
    passed.cursors.push_back(last ? collect(passed, trigger, times, *last, visits_needed(job, trigger, to_run))
                                  : slot.cursor(index));
  }
  // Of equal times, one that is not excluded stays.
  std::ranges::sort(passed.recent, [](const Due& a, const Due& b) {
    if (a.time != b.time) return a.time < b.time;
    return std::pair{is_excluded(a), a.trigger} < std::pair{is_excluded(b), b.trigger};
  });
  const auto same_time = [](const Due& a, const Due& b) { return a.time == b.time; };
  passed.recent.erase(std::unique(passed.recent.begin(), passed.recent.end(), same_time), passed.recent.end());
  return passed;
}

void decide_fates(Passed& passed, const Policy& policy, Instant now) {
  std::int64_t places = policy.misfire == Misfire::all ? policy.misfire_limit : 1;
  const bool several = passed.older || passed.recent.size() > 1;
  std::for_each(passed.recent.rbegin(), passed.recent.rend(), [&](Due& due) {
    if (is_excluded(due)) {
      due.fate = Due::Fate::excluded;
    } else if (places > 0 && may_run(due, policy, now)) {
      due.fate = several || now - due.time > on_time ? Due::Fate::runs_late : Due::Fate::runs;
      --places;
    }
  });
}

std::optional<std::pair<const Exclusion*, Instant>> exclusion_at(const Trigger& trigger, Instant time) {
  for (const Exclusion& exclusion : trigger.exclude) {
    if (const auto until = exclusion.covers_until(time, trigger.zone)) return std::pair{&exclusion, *until};
  }
  return std::nullopt;
}

Cause cause_of(const Due& due) {
  if (due.trigger != nullptr && due.trigger->kind == TriggerKind::boot) return Cause::boot;
  if (due.trigger != nullptr && due.trigger->kind == TriggerKind::after) return Cause::after;
  return due.fate == Due::Fate::runs_late ? Cause::misfire : Cause::schedule;
}

}  // namespace schedulerd
