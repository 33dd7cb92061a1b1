#include "common/job/describe.hpp"

#include <fmt/format.h>

#include <array>

#include "common/schedule/describe.hpp"

namespace schedulerd {
namespace {

std::string short_trigger_text(const Job& job, std::size_t index) {
  const Trigger& trigger = job.triggers()[index];
  constexpr std::array endings{"", " fails", " ends"};
  switch (trigger.kind) {
    case TriggerKind::cron: return std::string{job.cron_text(index)};
    case TriggerKind::fixed_rate: return "every " + format_duration(trigger.interval);
    case TriggerKind::fixed_delay: return format_duration(trigger.interval) + " after each run";
    case TriggerKind::at: return "at " + trigger.at->text();
    case TriggerKind::delay: return "once, after " + format_duration(trigger.initial_delay);
    case TriggerKind::boot:
      return trigger.initial_delay > 0s ? format_duration(trigger.initial_delay) + " after boot" : "at boot";
    case TriggerKind::after:
      return "after " + trigger.after_job + endings.at(static_cast<std::size_t>(trigger.after_on));
    case TriggerKind::off: break;
  }
  return "-";
}

std::string trigger_kind_in_words(const Job& job, std::size_t index) {
  const Trigger& trigger = job.triggers()[index];
  const std::string interval = format_duration(trigger.interval);
  const std::string delay = format_duration(trigger.initial_delay);
  const std::string first = trigger.initial_delay > 0s ? ", first after " + delay : "";
  constexpr std::array endings{"succeeds", "fails", "ends"};
  switch (trigger.kind) {
    case TriggerKind::cron: return describe(job.cron(index));
    case TriggerKind::fixed_rate: return fmt::format("every {} from start to start{}", interval, first);
    case TriggerKind::fixed_delay: return fmt::format("{} after each run has ended{}", interval, first);
    case TriggerKind::at: return "once, at " + trigger.at->text();
    case TriggerKind::delay: return fmt::format("once, {} after the job is first seen", delay);
    case TriggerKind::boot: return "once in each boot" + (trigger.initial_delay > 0s ? ", after " + delay : "");
    case TriggerKind::after:
      return fmt::format("whenever {} {}", trigger.after_job, endings.at(static_cast<std::size_t>(trigger.after_on)));
    case TriggerKind::off: break;
  }
  return "never: the schedule is turned off";
}

std::string exclusions_in_words(const std::vector<Exclusion>& exclusions) {
  constexpr std::size_t most = 5;
  std::string text;
  for (std::size_t i = 0; i < exclusions.size() && i < most; ++i)
    text += (i == 0 ? ", except " : ", ") + exclusions[i].text();
  return exclusions.size() > most ? fmt::format("{} and {} more", text, exclusions.size() - most) : text;
}

std::string trigger_in_words(const Job& job, std::size_t index) {
  const Trigger& trigger = job.triggers()[index];
  std::string text = trigger_kind_in_words(job, index);
  if (trigger.kind == TriggerKind::off) return text;
  if (trigger.start_at) text += ", from " + trigger.start_at->text();
  if (trigger.end_at) text += ", until " + trigger.end_at->text();
  text += exclusions_in_words(trigger.exclude);
  const bool local =
      trigger.kind == TriggerKind::cron || trigger.at || trigger.start_at || trigger.end_at || !trigger.exclude.empty();
  if (local && !trigger.zone.is_host()) text += fmt::format(" ({})", trigger.zone.name());
  if (trigger.jitter > 0s) text += ", up to " + format_duration(trigger.jitter) + " later";
  return text;
}

std::string join_triggers(const Job& job, std::string (*text_of)(const Job&, std::size_t)) {
  std::string text;
  for (std::size_t i = 0; i < job.triggers().size(); ++i) text += (i == 0 ? "" : "; ") + text_of(job, i);
  return text;
}

}  // namespace

std::string schedule_text(const Job& job) {
  return job.triggers().empty() ? "by hand" : join_triggers(job, short_trigger_text);
}

std::string schedule_in_words(const Job& job) {
  return job.triggers().empty() ? "only when run by hand" : join_triggers(job, trigger_in_words);
}

Zone zone_of(const Job& job) {
  for (const Trigger& trigger : job.triggers()) {
    if (!trigger.zone.is_host()) return trigger.zone;
  }
  return {};
}

}  // namespace schedulerd
