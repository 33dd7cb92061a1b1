#pragma once

#include "common/engine/views.hpp"
#include "common/schedule/moment.hpp"
#include "tests/unit/store/store_bed.hpp"

namespace schedulerd {

/// A time of day on the first of March, in UTC.
inline Instant at(const std::string& time) { return value_of(Moment::parse("2021-03-01T" + time + "Z")).in(Zone{}); }

/// A job as the engine would show it at `now`, and its due times.
struct Scheduled {
  JobView view;
  Forecast due_times;

  Scheduled(const Definition& definition, Instant now) : view{.job = Job{definition}} {
    due_times = [job = view.job](Instant after, Instant until, std::size_t limit) {
      std::vector<Instant> times;
      for (Instant time = next_after(job, after); time <= until && times.size() < limit; time = next_after(job, time)) {
        times.push_back(time);
      }
      return times;
    };
    view.next = next_after(view.job, now);
  }

  static Instant next_after(const Job& job, Instant after) {
    const Trigger& trigger = job.triggers().front();
    if (trigger.kind == TriggerKind::cron) return *job.cron(0).next_after(after);
    return march_first + ((after - march_first) / trigger.interval + 1) * trigger.interval;
  }
};

inline Definition cron_job(std::string name, std::string cron, std::string_view zone = "UTC") {
  return {.name = std::move(name),
          .crons = {std::move(cron)},
          .profile = {.triggers = {{.zone = value_of(Zone::named(zone))}}}};
}

inline Definition rate_job(std::string name, Duration interval) {
  Definition definition = cron_job(std::move(name), "");
  definition.profile.triggers.front().kind = TriggerKind::fixed_rate;
  definition.profile.triggers.front().interval = interval;
  return definition;
}

}  // namespace schedulerd
