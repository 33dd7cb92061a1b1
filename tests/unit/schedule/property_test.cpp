#include <absl/time/time.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "common/schedule/zone_source.hpp"
#include "tests/unit/schedule/shorthand.hpp"

// The searches against a model that shares no code with them: it asks Abseil what the clocks show, a few minutes
// at a time, and applies the daylight-saving rule as the manual words it.

namespace schedulerd {
namespace {

struct ModelSchedule {
  std::string text;
  std::set<int> minutes;
  std::set<int> hours;
  std::optional<int> day_parity;
  bool minutes_start_with_star = false;

  bool matches(absl::CivilSecond time) const {
    return minutes.contains(time.minute()) && hours.contains(time.hour()) &&
           (!day_parity || time.day() % 2 == day_parity);
  }
};

ModelSchedule random_schedule(std::mt19937& random, int busy_hour) {
  ModelSchedule model{.minutes_start_with_star = random() % 3 == 0};
  model.minutes = {15 * static_cast<int>(random() % 4), 15 * static_cast<int>(random() % 4)};
  if (model.minutes_start_with_star) model.minutes = {0, 30};
  const bool every_hour = random() % 4 == 0;
  for (int hour = 0; hour < 24; ++hour) {
    if (every_hour || random() % 8 == 0) model.hours.insert(hour);
  }
  model.hours.insert((busy_hour + 23 + static_cast<int>(random() % 3)) % 24);
  if (random() % 4 == 0) model.day_parity = random() % 2;
  model.text = fmt::format("{} {} {}-31/{} * *",
                           model.minutes_start_with_star ? "*/30" : fmt::to_string(fmt::join(model.minutes, ",")),
                           fmt::join(model.hours, ","), model.day_parity == 0 ? 2 : 1, model.day_parity ? 2 : 1);
  return model;
}

Instant from_abseil(absl::Time time) { return Instant{std::chrono::seconds{absl::ToUnixSeconds(time)}}; }

/// The due times in (`begin`, `end`].
std::vector<Instant> brute_force(const ModelSchedule& model, absl::TimeZone zone, absl::Time begin, absl::Time end,
                                 int tick_seconds) {
  const absl::Duration tick = absl::Seconds(tick_seconds);
  const bool every_hour = model.hours.size() == 24;
  std::vector<Instant> due;
  absl::CivilSecond latest_shown = zone.At(begin).cs;
  for (absl::Time time = begin + tick; time <= end; time += tick) {
    const absl::CivilSecond shown = zone.At(time).cs;
    bool runs = model.matches(shown) && (shown > latest_shown || every_hour || model.minutes_start_with_star);
    for (absl::CivilSecond skipped = latest_shown + tick_seconds; skipped < shown && !every_hour;
         skipped += tick_seconds) {
      runs = runs || model.matches(skipped);
    }
    if (runs) due.push_back(from_abseil(time));
    latest_shown = std::max(latest_shown, shown);
  }
  return due;
}

void check_around(const std::string& name, absl::TimeZone zone, absl::Time change, std::mt19937& random) {
  const ModelSchedule model = random_schedule(random, zone.At(change - absl::Seconds(1)).cs.hour());
  SCOPED_TRACE(fmt::format("{} in {} around {}", model.text, name, format_utc(from_abseil(change))));
  const CronSchedule schedule = cron(model.text, name);
  const absl::Time first = absl::FromUnixSeconds(absl::ToUnixSeconds(change) / 900 * 900) - absl::Hours(26);
  // Newfoundland used to change its clocks at one minute past midnight.
  const int tick_seconds = absl::ToUnixSeconds(change) % 900 == 0 ? 900 : 60;
  const std::vector<Instant> due = brute_force(model, zone, first, first + absl::Hours(52), tick_seconds);
  const Instant begin = from_abseil(first);
  const Instant at = from_abseil(change);

  const auto nearby = [&] { return at + 1s * (static_cast<int>(random() % 14400) - 7200); };
  for (const Instant time : {begin, at - 1us, at, nearby(), nearby(), begin + 52h}) {
    const auto later = std::ranges::upper_bound(due, time);
    const Instant next = schedule.next_after(time).value();
    const Instant last = schedule.last_until(time).value();
    ASSERT_TRUE(later != due.end() ? next == *later : next > begin + 52h) << format_utc(time);
    ASSERT_TRUE(later != due.begin() ? last == later[-1] : last <= begin) << format_utc(time);
    ASSERT_EQ(schedule.count_between(begin, time), later - due.begin()) << format_utc(time);
    ASSERT_EQ(schedule.count_between(time, begin + 52h), due.end() - later) << format_utc(time);
  }
}

TEST(CronProperty, AgreesWithBruteForceAcrossTheTransitionsOfEveryZone) {
  std::mt19937 random{20270301};
  const absl::Time end = absl::FromCivil(absl::CivilYear{2040}, absl::UTCTimeZone());
  int checked = 0;
  for (const std::string& name : installed_zones()) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone)) << name;
    absl::Time time = absl::FromCivil(absl::CivilYear{2005}, zone);
    for (absl::TimeZone::CivilTransition change; zone.NextTransition(time, &change) && time < end; ++checked) {
      time = zone.At(change.to).trans;
      ASSERT_NO_FATAL_FAILURE(check_around(name, zone, time, random));
    }
  }
  EXPECT_GT(checked, 5000);
}

TEST(CronProperty, CountAndLastAgreeWithSteppingOverYears) {
  for (const char* text : {"30 2 * * SUN", "*/30 1-2 * 3,10,11 SUN", "0 0 2 L,1W * ?", "0 0 0 ? * SUNL 2030-2032"}) {
    for (const char* zone : {"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"}) {
      const CronSchedule schedule = cron(text, zone);
      const Instant start = utc("2027-01-01");
      std::optional<Instant> previous = schedule.last_until(start);
      std::int64_t count = 0;
      for (auto due = schedule.next_after(start); due && count < 300; due = schedule.next_after(*due)) {
        ASSERT_EQ(schedule.count_between(start, *due), ++count) << text << " in " << zone;
        ASSERT_EQ(schedule.last_until(*due - 1us), std::exchange(previous, due)) << text << " in " << zone;
      }
      EXPECT_GT(count, 0);
    }
  }
}

}  // namespace
}  // namespace schedulerd
