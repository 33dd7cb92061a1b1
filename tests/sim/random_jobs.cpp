#include "tests/sim/random_jobs.hpp"

namespace schedulerd {
namespace {

void add_trigger(Definition& job, Dice& dice, const std::string& leader, Instant now) {
  using enum TriggerKind;
  Trigger trigger{.kind =
                      dice.pick({cron, cron, cron, fixed_rate, fixed_rate, fixed_delay, fixed_delay, at, boot, after})};
  trigger.zone = *Zone::named(dice.pick({"UTC", "Europe/Berlin", "Australia/Lord_Howe"}));
  std::string text;
  if (trigger.kind == cron) text = dice.pick({"*/20 * * * *", "@hourly", "30 1-4 * * *", "10 15,45 * * * *"});
  if (trigger.kind == fixed_rate || trigger.kind == fixed_delay) trigger.interval = dice.pick({17min, 30min, 61min});
  if (trigger.kind == at) trigger.at = *Moment::parse(format_utc(now + dice.up_to(4h)));
  if (trigger.kind == after)
    trigger = {.kind = after, .after_job = leader, .after_on = dice.pick({AfterOn::success, AfterOn::any})};
  if (dice.one_in(6)) trigger.jitter = dice.pick({1min, 40min});
  if (dice.one_in(8)) trigger.exclude.push_back(*Exclusion::parse("0-20 * * * *"));
  job.crons.push_back(text);
  job.profile.triggers.push_back(trigger);
}

Policy random_policy(Dice& dice) {
  Policy policy{.max_instances = 2, .misfire_limit = 3};
  if (dice.one_in(2)) policy.overlap = dice.pick({Overlap::skip, Overlap::queue, Overlap::replace, Overlap::allow});
  if (dice.one_in(2)) policy.misfire = dice.pick({Misfire::skip, Misfire::once, Misfire::all});
  if (dice.one_in(3)) policy.retry = {3, {1min, 20min}};
  if (dice.one_in(3)) policy.pool = dice.pick({"one", "two"});
  if (dice.one_in(5)) policy.start_timeout = 10min;
  if (dice.one_in(3)) policy.hooks.push_back({.delivery = Action{Words{"alert"}}});
  if (dice.one_in(8)) policy.expect_success_every = 1h;
  if (dice.one_in(12)) policy.on_error = OnError::pause;
  policy.enabled = !dice.one_in(12);
  return policy;
}

}  // namespace

Job random_job(Dice& dice, std::string name, const std::string& leader, Instant now) {
  Definition job{.name = std::move(name), .action = Words{"work"}};
  for (int triggers = dice.one_in(5) ? 2 : 1; triggers > 0; --triggers) add_trigger(job, dice, leader, now);
  job.profile.policy = random_policy(dice);
  if (dice.one_in(4)) job.profile.process.timeout = 20min;
  if (dice.one_in(2)) job.profile.first_seen = now;
  return Job{job};
}

}  // namespace schedulerd
