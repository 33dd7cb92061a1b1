#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"
#include "common/schedule/warnings.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_exclusions_per_job = 50'000;

int count_triggers(const When& when) {
  return int{when.cron.has_value()} + int{when.fixed_rate.has_value()} + int{when.fixed_delay.has_value()} +
         int{when.at.has_value()} + int{when.on_boot.value_or(false)} + int{when.after.has_value()};
}

/// The keys of `object` that make a trigger, whether or not their values could be read.
std::vector<std::string_view> trigger_keys(const Value& object) {
  std::vector<std::string_view> keys;
  for (const std::string_view key : {"cron", "fixedRate", "fixedRateString", "fixedDelay", "fixedDelayString", "at",
                                     "onBoot", "after", "triggers"}) {
    if (object.has(key) && object.json()[key] != Json{false}) keys.push_back(key);
  }
  return keys;
}

bool has_initial_delay(const Value& object) { return object.has("initialDelay") || object.has("initialDelayString"); }

void inherit_qualifiers(When& own, const When& below) {
  const auto inherit = [&](auto member) {
    if (!(own.*member)) own.*member = below.*member;
  };
  inherit(&When::dialect);
  inherit(&When::zone);
  inherit(&When::initial_delay);
  inherit(&When::start_at);
  inherit(&When::end_at);
  inherit(&When::jitter);
  inherit(&When::exclude);
}

TriggerKind trigger_kind(const When& when) {
  if (when.cron == std::string_view{"-"}) return TriggerKind::off;
  if (when.cron) return absl::EqualsIgnoreCase(*when.cron, "@reboot") ? TriggerKind::boot : TriggerKind::cron;
  if (when.fixed_rate) return TriggerKind::fixed_rate;
  if (when.fixed_delay) return TriggerKind::fixed_delay;
  if (when.at) return TriggerKind::at;
  if (when.on_boot == true) return TriggerKind::boot;
  return when.after ? TriggerKind::after : TriggerKind::delay;
}

bool takes_initial_delay(TriggerKind kind, Scope scope) {
  if (scope == Scope::cluster) return false;
  return kind == TriggerKind::fixed_rate || kind == TriggerKind::fixed_delay || kind == TriggerKind::boot ||
         kind == TriggerKind::delay;
}

/// Leaves out the qualifiers that mean nothing to this kind of trigger, as inherited ones may.
Trigger make_trigger(When& when, Scope scope) {
  Trigger trigger{.kind = trigger_kind(when),
                  .interval = when.fixed_rate.value_or(when.fixed_delay.value_or(0s)),
                  .at = when.at,
                  .zone = when.zone.value_or(Zone{}),
                  .start_at = when.start_at,
                  .end_at = when.end_at,
                  .jitter = when.jitter.value_or(0s)};
  if (trigger.kind == TriggerKind::cron) trigger.dialect = when.dialect;
  if (takes_initial_delay(trigger.kind, scope)) trigger.initial_delay = when.initial_delay.value_or(0s);
  if (when.exclude) trigger.exclude = *std::move(when.exclude);
  if (when.after) {
    trigger.after_job = when.after->job;
    trigger.after_on = when.after->on;
  }
  return trigger;
}

bool needs_zone(const std::optional<Moment>& moment) {
  constexpr std::size_t date_length = 10;
  return moment && moment->text().find_first_of("Z+-", date_length) == std::string::npos;
}

/// Every host must compute the same due times.
void check_for_cluster(const Trigger& trigger, const Value& object) {
  if (trigger.kind == TriggerKind::boot) {
    object.member(object.has("cron") ? "cron" : "onBoot")
        .refuse({"a cluster job cannot run at boot, since each host has its own", R"(set "scope" to "host")"});
  }
  const bool local = trigger.kind == TriggerKind::cron || !trigger.exclude.empty() || needs_zone(trigger.at) ||
                     needs_zone(trigger.start_at) || needs_zone(trigger.end_at);
  if (local && trigger.zone.is_host()) {
    object.member("zone").refuse(
        {"a cluster job needs a zone, so that all hosts agree on its times", R"(add "zone": "UTC", or another)"});
  }
}

void refuse_initial_delay(const Value& object, Scope scope) {
  object.member("initialDelay")
      .refuse({scope == Scope::cluster ? "the hosts of a cluster would each count it from another time"
                                       : "it goes only with fixedRate, fixedDelay or onBoot, or alone",
               R"(remove it, or use "startAt")"});
}

/// `when` has inherited all that it will.
void add_trigger(When&& when, Scope scope, const Value& object, Schedule& schedule) {
  Trigger& trigger = schedule.triggers.emplace_back(make_trigger(when, scope));
  const std::string& cron =
      schedule.crons.emplace_back(trigger.kind == TriggerKind::cron ? std::string_view{*when.cron} : "");
  if (trigger.kind == TriggerKind::cron) check_cron(cron, trigger, object);
  if (trigger.start_at && trigger.end_at && trigger.end_at->end_in(trigger.zone) < trigger.start_at->in(trigger.zone)) {
    object.member("endAt").refuse(
        {fmt::format("{} is before startAt, {}", trigger.end_at->text(), trigger.start_at->text()), "swap them"});
  }
  if (scope == Scope::cluster) check_for_cluster(trigger, object);
  const bool own_delay = when.initial_delay && has_initial_delay(object);
  if (own_delay && !takes_initial_delay(trigger.kind, scope)) refuse_initial_delay(object, scope);
}

/// Whether `when` is one trigger. `own_delay`: an inherited `initialDelay` is none, or a job whose schedule was
/// forgotten would run once in silence.
bool check_one_trigger(const When& when, bool own_delay, const Value& object, const char* remedy_for_none) {
  const int count = count_triggers(when);
  if (count == 1 || (count == 0 && own_delay)) return true;
  const std::vector<std::string_view> keys = trigger_keys(object);
  if (count > 1) {
    object.member(keys.empty() ? "defaults" : keys.back())
        .fail({keys.empty() ? "there are several triggers" : "there is already a trigger, " + in_quotes(keys[0]),
               R"(keep one, or give each an object of its own in "triggers")"});
  } else if (keys.empty() && !has_initial_delay(object)) {
    object.fail({"there is no trigger", remedy_for_none});
  }
  return false;
}

void add_listed_triggers(const Timing& timing, Scope scope, const Value& job, Schedule& schedule) {
  const Value list = job.member("triggers");
  if (count_triggers(timing) > 0) {
    list.fail({"there is also a trigger outside the list", "move that one into the list"});
  }
  if (timing.exclude && timing.exclude->size() * timing.triggers->size() > max_exclusions_per_job) {
    list.fail({"together they have more than 50000 exclusions", "join days into ranges"});
    return;
  }
  for (std::size_t i = 0; i < timing.triggers->size(); ++i) {
    When when = (*timing.triggers)[i];
    const Value item = list.item(i);
    if (!check_one_trigger(when, when.initial_delay.has_value(), item,
                           R"(add "cron", "fixedRate", "fixedDelay", "at", "onBoot" or "after")")) {
      continue;
    }
    inherit_qualifiers(when, timing);
    add_trigger(std::move(when), scope, item, schedule);
  }
}

When when_of(const Job& job, std::size_t index, const When& defaults) {
  const Trigger& trigger = job.triggers()[index];
  When when{.at = trigger.at, .dialect = trigger.dialect, .start_at = trigger.start_at, .end_at = trigger.end_at};
  switch (trigger.kind) {
    case TriggerKind::cron: when.cron = job.cron_text(index); break;
    case TriggerKind::off: when.cron = "-"; break;
    case TriggerKind::fixed_rate: when.fixed_rate = trigger.interval; break;
    case TriggerKind::fixed_delay: when.fixed_delay = trigger.interval; break;
    case TriggerKind::boot: when.on_boot = true; break;
    case TriggerKind::after: when.after = {trigger.after_job, trigger.after_on}; break;
    case TriggerKind::delay: when.initial_delay = trigger.initial_delay; break;
    case TriggerKind::at: break;
  }
  if (!trigger.zone.is_host() || defaults.zone) when.zone = trigger.zone;
  if (trigger.initial_delay > 0s || (defaults.initial_delay && takes_initial_delay(trigger.kind, job.policy().scope))) {
    when.initial_delay = trigger.initial_delay;
  }
  if (trigger.jitter > 0s || defaults.jitter) when.jitter = trigger.jitter;
  if (!trigger.exclude.empty() || defaults.exclude) when.exclude = trigger.exclude;
  return when;
}

}  // namespace

void check_cron(const std::string& text, const Trigger& trigger, const Value& object) {
  const Result<CronSchedule> schedule = CronSchedule::parse(text, trigger.dialect, trigger.zone);
  if (!schedule) {
    object.member("cron").fail(schedule.error());
  } else if (!schedule->ever_fires()) {
    object.member("cron").refuse({in_quotes(text) + " never fires: no year has that date",
                                  R"(check the day and month; "-" turns a schedule off)"});
  } else {
    for (Error& warning : cron_warnings(*schedule)) object.member("cron").warn(std::move(warning));
  }
}

void layer(Timing& own, const Timing& below) {
  if (count_triggers(own) == 0 && !own.triggers) {
    own.cron = below.cron;
    own.fixed_rate = below.fixed_rate;
    own.fixed_delay = below.fixed_delay;
    own.at = below.at;
    own.on_boot = own.on_boot ? own.on_boot : below.on_boot;
    own.after = below.after;
    own.triggers = below.triggers;
  }
  inherit_qualifiers(own, below);
}

Schedule resolve_triggers(Timing&& timing, const Timing& defaults, Scope scope, const Value& job) {
  Schedule schedule;
  const bool own_delay = timing.initial_delay.has_value();
  layer(timing, defaults);
  if (timing.triggers) {
    add_listed_triggers(timing, scope, job, schedule);
  } else if (check_one_trigger(timing, own_delay, job,
                               R"(add "cron", "fixedRate", "fixedDelay", "at", "onBoot" or "after", )"
                               R"(or "triggers": [] to run it only by hand)")) {
    add_trigger(std::move(timing), scope, job, schedule);
  }
  return schedule;
}

Timing timing_of(const Job& job, const Timing& defaults) {
  if (job.triggers().size() == 1) return {when_of(job, 0, defaults)};
  std::vector<When> list;
  for (std::size_t i = 0; i < job.triggers().size(); ++i) list.push_back(when_of(job, i, defaults));
  return {{}, std::move(list)};
}

}  // namespace schedulerd
