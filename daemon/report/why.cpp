#include "daemon/report/why.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/report/severity.hpp"
#include "daemon/report/story.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_records_given = 100;

/// The outcome of the run that most needs attention. Each run counts by its last attempt.
Outcome outcome_of_runs(const std::vector<Record>& records) {
  Outcome worst = records.back().outcome;
  for (std::size_t i = 0; i + 1 < records.size(); ++i) {
    const bool last_attempt = records[i].key.id != records[i + 1].key.id;
    if (last_attempt && outranks(letter_of(records[i].outcome), letter_of(worst))) worst = records[i].outcome;
  }
  return worst;
}

/// Whether the due times of the past follow from the definition. Those of an interval, a chain or a job that is run by
/// hand depend on what happened.
bool follows_the_calendar(const Job& job) {
  return !job.triggers().empty() && std::ranges::all_of(job.triggers(), [](const Trigger& trigger) {
    return trigger.kind == TriggerKind::cron || trigger.kind == TriggerKind::at;
  });
}

/// Works out one answer: each step either gives the verdict or leaves it to the next.
class Inquiry {
 public:
  Inquiry(const WhyQuestion& question, Totals totals, Surroundings found)
      : question_(question),
        view_(question.subject.view),
        totals_(std::move(totals)),
        found_(std::move(found)),
        story_(question.subject.job, question.zone, question.now) {}

  Json answer() {
    const std::string_view verdict = question_.asked ? about(*question_.asked) : about_latest();
    Json::Array records;
    for (const Record& record : evidence_) records.push_back(to_json(record));
    const Instant latest = evidence_.empty() ? question_.now : due_span_of(evidence_.back()).last;
    return Json::Object{{"job", question_.subject.job},
                        {"time", question_.asked ? question_.asked->first : latest},
                        {"verdict", verdict},
                        {"text", story_.text()},
                        {"records", std::move(records)}};
  }

 private:
  std::string_view about_latest() {
    evidence_ = found_.within;
    std::string_view verdict = view_ && view_->next ? "upcoming" : "notDue";
    if (!evidence_.empty()) {
      verdict = from_evidence();
    } else if (totals_.pruned) {
      verdict = pruned(totals_.pruned->last);
    } else {
      story_.say(
          fmt::format("{} has {}", story_.job(), verdict == "upcoming" ? "not been due yet" : "no run on record"));
    }
    story_.tell_outlook(view_);
    return verdict;
  }

  std::string_view about(Span asked) {
    const std::optional<Instant>& since = question_.subject.scheduled_since;
    const bool knows_schedule = view_ && view_->state != JobState::disabled && follows_the_calendar(view_->job) &&
                                since && *since <= asked.first;
    const bool surely_not_due = knows_schedule && !question_.due_within && !question_.matches_cron;
    gather_evidence(asked, surely_not_due);
    if (!evidence_.empty()) return from_evidence();

    const std::optional<Instant>& due = question_.due_within;
    if (due && *due > question_.now) {
      story_.say(fmt::format("{} will be due at {}, in {}", story_.job(), story_.time(*due),
                             format_roughly(*due - question_.now)));
      return "upcoming";
    }
    if (!surely_not_due && totals_.pruned && totals_.pruned->overlaps(asked)) return pruned(asked.first);
    if (due && (knows_schedule || !found_.after)) return unrecorded(*due);
    return not_due(asked);
  }

  /// The runs that were due or started in the span, as against those that merely went on through it.
  void gather_evidence(Span asked, bool surely_not_due) {
    std::vector<RunId> runs;
    for (const Record& record : found_.within) {
      const bool inside_merged = record.count > 1 && !surely_not_due && due_span_of(record).overlaps(asked);
      if (inside_merged || asked.contains(record.due) || (record.started && asked.contains(*record.started))) {
        runs.push_back(record.key.id);
      }
    }
    std::copy_if(found_.within.begin(), found_.within.end(), std::back_inserter(evidence_),
                 [&](const Record& record) { return std::binary_search(runs.begin(), runs.end(), record.key.id); });
  }

  std::string_view from_evidence() {
    story_.tell(evidence_);
    return name_of(outcome_of_runs(evidence_));
  }

  std::string_view pruned(Instant time) {
    story_.say(fmt::format("What {} did at {} has been pruned from the history", story_.job(), story_.time(time)));
    story_.say(fmt::format("Records are gone for due times up to {}; the setting history.runsPerJob says how many stay",
                           story_.time(totals_.pruned->last)));
    return "pruned";
  }

  /// The record trails the clock by a commit, and by longer while the store is in trouble.
  std::string_view unrecorded(Instant due) {
    story_.say(
        fmt::format("{} was due at {}, but nothing is on record for that time yet", story_.job(), story_.time(due)));
    if (!found_.after) return "upcoming";
    story_.say("Later times are, so the clock may have been set back or the record may not have reached the disk");
    return name_of(Outcome::lost);
  }

  std::string_view not_due(Span asked) {
    const bool coming = asked.first > question_.now;
    story_.say(fmt::format("{} {} not due at {}", story_.job(), coming ? "is" : "was", story_.time(asked.first)));
    const std::optional<Instant>& since = question_.subject.scheduled_since;
    if (since && asked.first < *since) {
      story_.say(fmt::format("It has had its present schedule only since {}", story_.time(*since)));
    } else if (question_.matches_cron && !view_->pause && view_->state != JobState::disabled) {
      story_.say("Its cron expression matches that time, but exclude, startAt, endAt or a reschedule leaves it out");
    }
    if (!is_inside_a_pause(asked)) story_.tell_nearest(nearest_before(asked), nearest_after());
    if (!coming) story_.tell(found_.within);
    if (!view_ || view_->pause || view_->state == JobState::disabled) story_.tell_outlook(view_);
    return "notDue";
  }

  /// There the nearest due times are known neither to the record, which merges them, nor to the forecast.
  bool is_inside_a_pause(Span asked) const {
    if (!found_.before || found_.before->outcome != Outcome::skipped) return false;
    const Span merged = due_span_of(*found_.before);
    return merged.contains(asked.last) && !(question_.due_after && merged.contains(*question_.due_after));
  }

  /// The record knows best, but cannot name a time inside a merged record, nor one to come.
  std::optional<Instant> nearest_before(Span asked) const {
    if (!found_.before || asked.first > question_.now) return question_.due_before;
    const Instant recorded = due_span_of(*found_.before).last;
    if (recorded >= asked.first) return question_.due_before;
    return view_ && follows_the_calendar(view_->job) ? std::max(recorded, question_.due_before.value_or(recorded))
                                                     : recorded;
  }

  std::optional<Instant> nearest_after() const {
    if (!found_.after) return question_.due_after;
    if (!question_.due_after || !follows_the_calendar(view_->job)) return found_.after->due;
    return std::min(found_.after->due, *question_.due_after);
  }

  const WhyQuestion& question_;
  const std::optional<JobView>& view_;
  Totals totals_;
  Surroundings found_;
  Story story_;
  std::vector<Record> evidence_;
};

/// As `within`, the run that was due last.
Result<Surroundings> around_latest(Reader& reader, const WhyQuestion& question) {
  const Instant just_after = question.now + Duration{1};
  Result<Surroundings> found = reader.around(question.subject.job, {just_after, just_after}, 0);
  if (!found) return found;
  found->within.clear();
  if (found->before) found->within.push_back(*found->before);
  return found;
}

/// A run's other attempts may lie outside the span, and the last of them gives its outcome.
Status complete_runs(Reader& reader, std::vector<Record>& records) {
  std::vector<Record> complete;
  for (const Record& record : records) {
    if (!complete.empty() && complete.back().key.id == record.key.id) continue;
    const auto attempts = reader.attempts(record.key.id);
    if (!attempts) return attempts.error();
    complete.insert(complete.end(), attempts->begin(), attempts->end());
  }
  records = std::move(complete);
  return {};
}

}  // namespace

Result<Json> answer_why(Reader& reader, const WhyQuestion& question) {
  const std::string& job = question.subject.job;
  Result<Surroundings> found =
      question.asked ? reader.around(job, *question.asked, most_records_given) : around_latest(reader, question);
  if (!found) return found.error();
  if (const Status completed = complete_runs(reader, found->within); !completed) return completed.error();
  // Read last, so that it knows of whatever was pruned before the records were read.
  Result<Totals> totals = reader.totals(job);
  if (!totals) return totals.error();

  const bool on_record = !found->within.empty() || found->before || found->after || totals->pruned;
  if (!question.subject.view && !on_record) return Json{};
  return Inquiry{question, std::move(*totals), std::move(*found)}.answer();
}

}  // namespace schedulerd
