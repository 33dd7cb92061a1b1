#include "common/engine/cursor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr Duration longest_silence_of_a_sweep = 5min;

bool is_interval(const Trigger& trigger) {
  return trigger.kind == TriggerKind::fixed_rate || trigger.kind == TriggerKind::fixed_delay;
}

/// All hosts must arrive at the same times for such a job.
bool is_fleet_wide(const Job& job) { return job.policy().scope == Scope::cluster; }

Instant grid_point_from(Instant origin, Duration stride, Instant earliest) {
  return earliest <= origin ? origin : origin + (earliest - origin + stride - 1us) / stride * stride;
}

}  // namespace

DueTimes::DueTimes(const Job& job, std::size_t trigger, Cursor cursor, std::string_view host)
    : job_(&job), trigger_(&job.triggers()[trigger]), host_(is_fleet_wide(job) ? "" : host) {
  const TriggerKind kind = trigger_->kind;
  const bool needs_arming = kind == TriggerKind::boot || kind == TriggerKind::after || kind == TriggerKind::off;
  if (cursor.phase != Cursor::Phase::going && (cursor.phase != Cursor::Phase::fresh || needs_arming)) {
    ceiling_ = floor_;
    return;
  }
  if (kind == TriggerKind::cron) {
    cron_ = job.cron(trigger);
    floor_ = cursor.mark;
  } else if (kind == TriggerKind::at) {
    origin_ = trigger_->at->in(trigger_->zone);
    floor_ = cursor.mark - 1us;
  } else {
    lay_grid(cursor);
    floor_ = origin_ - 1us;
  }
  if (trigger_->start_at && !is_interval(*trigger_)) {
    floor_ = std::max(floor_, trigger_->start_at->in(trigger_->zone) - 1us);
  }
  if (trigger_->end_at) ceiling_ = trigger_->end_at->end_in(trigger_->zone);
}

void DueTimes::lay_grid(Cursor cursor) {
  stride_ = is_interval(*trigger_) ? trigger_->interval : Duration{};
  origin_ = cursor.mark;
  if (cursor.phase == Cursor::Phase::fresh) {
    origin_ += trigger_->initial_delay;
    if (trigger_->start_at) {
      const Instant start = trigger_->start_at->in(trigger_->zone);
      origin_ = stride_ > 0us ? grid_point_from(start, stride_, origin_) : std::max(start, origin_);
    } else if (trigger_->kind == TriggerKind::fixed_rate && is_fleet_wide(*job_)) {
      origin_ = grid_point_from(Instant{}, stride_, origin_);
    }
  }
  // A delay has no next due time to stay ahead of, so its jitter moves the whole grid.
  if (trigger_->kind == TriggerKind::fixed_delay) origin_ += draw(origin_, trigger_->jitter);
}

std::optional<Instant> DueTimes::unbounded_after(Instant time) const {
  if (cron_) return cron_->next_after(time);
  if (time < origin_) return origin_;
  if (stride_ == 0us) return std::nullopt;
  return grid_point_from(origin_, stride_, time + 1us);
}

std::optional<Instant> DueTimes::after(Instant nominal) const {
  if (std::max(nominal, floor_) >= ceiling_) return std::nullopt;
  const auto next = unbounded_after(std::max(nominal, floor_));
  return next && *next <= ceiling_ ? next : std::nullopt;
}

std::optional<Instant> DueTimes::last_until(Instant time) const {
  time = std::min(time, ceiling_);
  if (time <= floor_) return std::nullopt;
  std::optional<Instant> last;
  if (cron_) {
    last = cron_->last_until(time);
  } else if (time >= origin_) {
    last = stride_ == 0us ? origin_ : origin_ + (time - origin_) / stride_ * stride_;
  }
  return last && *last > floor_ ? last : std::nullopt;
}

std::optional<Instant> DueTimes::last_passed(Instant time) const {
  const auto last = last_until(time);
  return last && jittered(*last) > time ? before(*last) : last;
}

std::int64_t DueTimes::count_until(Instant nominal) const {
  if (cron_) return cron_->count_between(floor_, nominal);
  return stride_ == 0us ? 1 : (nominal - origin_) / stride_ + 1;
}

Duration DueTimes::draw(Instant nominal, Duration most) const {
  const auto choices = static_cast<std::uint64_t>(most / 1ms);
  if (choices == 0) return {};
  const std::uint64_t seed = stable_hash(host_, static_cast<std::uint64_t>(nominal.time_since_epoch().count()));
  return 1ms * static_cast<std::int64_t>(stable_hash(job_->name(), seed) % choices);
}

Instant DueTimes::jittered(Instant nominal) const {
  if (trigger_->jitter == 0us || trigger_->kind == TriggerKind::fixed_delay) return nominal;
  const auto next = unbounded_after(nominal);
  return nominal + draw(nominal, next ? std::min(trigger_->jitter, *next - nominal) : trigger_->jitter);
}

Cursor DueTimes::past(Instant nominal) const {
  if (cron_) return {nominal, Cursor::Phase::going};
  return {nominal + stride_, stride_ == 0us ? Cursor::Phase::spent : Cursor::Phase::going};
}

bool follows_wall_clock(const Job& job, std::size_t trigger, Cursor cursor) {
  const Trigger& fields = job.triggers()[trigger];
  return fields.kind == TriggerKind::cron || fields.kind == TriggerKind::at || is_fleet_wide(job) ||
         (fields.start_at && cursor.phase == Cursor::Phase::fresh);
}

Cursor stepped(const Job& job, std::size_t trigger, Cursor cursor, Duration step, Instant now) {
  if (cursor.phase == Cursor::Phase::held || cursor.phase == Cursor::Phase::spent) return cursor;
  if (!follows_wall_clock(job, trigger, cursor)) return {cursor.mark + step, cursor.phase};
  if (cursor.mark <= now) return cursor;
  const bool is_cron = job.triggers()[trigger].kind == TriggerKind::cron;
  const bool carries_on = cursor.phase == Cursor::Phase::fresh || -step > longest_trusted_step ||
                          (-step > longest_silence_of_a_sweep && is_cron && job.cron(trigger).sweeps());
  return carries_on ? Cursor{now, cursor.phase} : cursor;
}

std::uint64_t fingerprint(const Job& job, std::size_t trigger) {
  const Trigger& fields = job.triggers()[trigger];
  const bool placed = (fields.kind == TriggerKind::cron || fields.at) && !fields.zone.is_host();
  return stable_hash(
      fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}", static_cast<int>(fields.kind), job.cron_text(trigger),
                  fields.dialect ? static_cast<int>(*fields.dialect) : -1, placed ? fields.zone.name() : "",
                  fields.interval.count(), fields.initial_delay.count(), fields.at ? fields.at->text() : "",
                  fields.start_at ? fields.start_at->text() : "", fields.after_job),
      is_fleet_wide(job) ? 1 : 0);
}

}  // namespace schedulerd
