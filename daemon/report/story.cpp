#include "daemon/report/story.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_records_told = 5;

std::string with_reason(std::string sentence, std::string_view reason) {
  if (!reason.empty()) sentence += ": " + printable(reason);
  return sentence;
}

/// What follows "and" in a sentence about the run.
std::string fate_of(const Record& record) {
  switch (record.outcome) {
    case Outcome::waiting: return with_reason("is waiting", record.reason);
    case Outcome::running: return with_reason("is still running", record.reason);
    case Outcome::launch_failed: return with_reason("could not be launched", record.reason);
    case Outcome::killed:
    case Outcome::lost:
    case Outcome::skipped:
    case Outcome::missed:
    case Outcome::rejected: return "was " + printable(describe(record));
    default: return printable(describe(record));
  }
}

}  // namespace

Story::Story(std::string_view job, Zone zone, Instant now) : job_(printable(job)), zone_(zone), now_(now) {}

void Story::say(std::string_view sentence) { text_ += fmt::format("{}{}.", text_.empty() ? "" : " ", sentence); }

void Story::tell(std::span<const Record> records) {
  const auto told = records.last(std::min(records.size(), most_records_told));
  if (told.size() < records.size()) say(fmt::format("These are the last {} records of that time", told.size()));
  for (const Record& record : told) say(sentence_for(record));
}

std::string Story::occasion_of(const Record& record) const {
  if (record.key.attempt > 1) return fmt::format("Attempt {} of run {}", record.key.attempt, record.key.id);
  std::string_view occasion = "was due";
  if (record.cause == Cause::manual) occasion = "was run by hand";
  if (record.cause == Cause::boot) occasion = "was due after a boot";
  if (record.cause == Cause::after) occasion = "was set off by another job";
  return fmt::format("{} {} at {}", job_, occasion, time(record.due));
}

std::string Story::sentence_for(const Record& record) const {
  if (record.count > 1) {
    return with_reason(
        fmt::format("{} was due {} times from {} to {}, and each was {}", job_, record.count, time(record.due),
                    time(record.last_due.value_or(record.due)), name_of(record.outcome)),
        record.reason);
  }
  if (!record.started || record.outcome == Outcome::launch_failed) {
    return fmt::format("{} and {}", occasion_of(record), fate_of(record));
  }
  if (record.key.attempt > 1) {
    return fmt::format("{} started at {} and {}", occasion_of(record), time(*record.started), fate_of(record));
  }
  const Duration late = *record.started - record.due;
  return fmt::format("{}. It ran {}{} (run {}) and {}", occasion_of(record),
                     late < 1s ? "on time" : format_roughly(late) + " late",
                     record.node.empty() ? "" : " on " + printable(record.node), record.key.id, fate_of(record));
}

void Story::tell_nearest(std::optional<Instant> before, std::optional<Instant> after) {
  if (before && after) return say(fmt::format("The nearest due times are {} and {}", time(*before), time(*after)));
  if (before || after) say(fmt::format("The nearest due time is {}", time(before ? *before : *after)));
}

void Story::tell_outlook(const std::optional<JobView>& view) {
  if (!view) return say("The job is no longer defined");
  if (view->state == JobState::disabled) return say("The job is disabled");
  if (const auto& pause = view->pause) {
    say(with_reason(fmt::format("The job is paused{}{}", pause->by.empty() ? "" : " by " + printable(pause->by),
                                pause->until ? " until " + time(*pause->until) : ""),
                    pause->reason));
  }
  if (view->next) {
    const std::string wait = format_roughly(std::max(*view->next - now_, Duration{}));
    say(fmt::format("It is next due at {}, in {}", time(*view->next), wait));
  } else if (!view->pause) {
    say(view->state == JobState::finished ? "It will not be due again" : "No next due time is set");
  }
}

}  // namespace schedulerd
