#include "common/schedule/cron.hpp"

#include <gmock/gmock.h>

#include "tests/unit/schedule/shorthand.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string cron_refusal(std::string_view text, std::optional<Dialect> dialect = std::nullopt) {
  return refusal(CronSchedule::parse(text, dialect, Zone{}));
}

TEST(DaylightSaving, ASkippedTimeRunsWhenTheGapEnds) {
  EXPECT_THAT(due_times(cron("0 30 2 * * ?", "Europe/Zurich"), "2022-03-27T00:59:30Z", 2),
              ElementsAre("2022-03-27T01:00:00Z", "2022-03-28T00:30:00Z"));
}

TEST(DaylightSaving, ARepeatedTimeRunsOnceEvenIfAskedAgainBetweenThePasses) {
  const CronSchedule daily = cron("0 0 2 * * *", "Europe/Berlin");
  EXPECT_THAT(due_times(daily, "2023-10-28T23:00Z", 2), ElementsAre("2023-10-29T00:00:00Z", "2023-10-30T01:00:00Z"));
  EXPECT_THAT(due_times(daily, "2023-10-29T00:30Z", 1), ElementsAre("2023-10-30T01:00:00Z"));
}

TEST(DaylightSaving, AFrequentScheduleCarriesOnThroughTheRepeat) {
  const CronSchedule minutely = cron("0 * * * * *", "Europe/Berlin");
  const Instant start = utc("2023-10-29T00:00Z");
  for (Instant time = start; time < start + 2h; time += 1min) ASSERT_EQ(minutely.next_after(time), time + 1min);
  EXPECT_EQ(minutely.count_between(start, start + 2h), 120);
}

TEST(DaylightSaving, DublinsNegativeSavingIsLikeAnyOther) {
  EXPECT_THAT(
      due_times(cron("0 0 * * * *", "Europe/Dublin"), "2025-03-29T22:00Z", 4),
      ElementsAre("2025-03-29T23:00:00Z", "2025-03-30T00:00:00Z", "2025-03-30T01:00:00Z", "2025-03-30T02:00:00Z"));
}

TEST(DaylightSaving, ADayThatAZoneLeftOutStillHasItsRun) {
  EXPECT_THAT(due_times(cron("0 12 30 12 *", "Pacific/Apia"), "2011-06-01T00:00Z", 1),
              ElementsAre("2011-12-30T10:00:00Z"));
}

TEST(DaylightSaving, HoldsForCenturies) {
  EXPECT_THAT(due_times(cron("0 12 1 1,7 *", "Europe/Berlin"), "2999-12-01T00:00Z", 2),
              ElementsAre("3000-01-01T11:00:00Z", "3000-07-01T10:00:00Z"));
}

TEST(Cron, FindsTheLeapDayAcrossACenturyThatHasNone) {
  EXPECT_THAT(due_times(cron("0 0 9 29 2 *"), "2096-03-01", 1), ElementsAre("2104-02-29T09:00:00Z"));
  EXPECT_THAT(due_times(cron("0 0 9 29 2 SUN"), "2088-03-01", 1), ElementsAre("2128-02-29T09:00:00Z"));
  EXPECT_EQ(cron("0 0 9 29 2 SUN").last_until(utc("2128-02-28")), utc("2088-02-29 09:00"));
}

TEST(Cron, KnowsADateThatNoYearHas) {
  EXPECT_FALSE(cron("0 0 0 30 2 *").ever_fires());
  EXPECT_THAT(due_times(cron("0 0 0 30 2 *"), "2027-01-01", 1), IsEmpty());
  EXPECT_TRUE(cron("0 0 0 31 4,5 *").ever_fires());
  EXPECT_TRUE(cron("0 0 0 1 1 ? 1999").ever_fires());
}

TEST(Cron, UnixTakesEitherDayFieldAndSpringBoth) {
  EXPECT_THAT(due_times(cron("30 5 1-7 * 1"), "2027-03-07", 3),
              ElementsAre("2027-03-07T05:30:00Z", "2027-03-08T05:30:00Z", "2027-03-15T05:30:00Z"));
  EXPECT_THAT(due_times(cron("0 30 5 1-7 * MON"), "2027-03-07", 2),
              ElementsAre("2027-04-05T05:30:00Z", "2027-05-03T05:30:00Z"));
}

TEST(Cron, AnUnevenStepKeepsItsMeaning) {
  EXPECT_THAT(due_times(cron("*/59 * * * * *"), "2027-03-01", 2),
              ElementsAre("2027-03-01T00:00:59Z", "2027-03-01T00:01:00Z"));
}

TEST(Cron, EachDialectTakesThePlainFormsOfTheOthers) {
  EXPECT_THAT(due_times(cron("5/30 23-0 ? january friday#1"), "2027-01-01", 3),
              ElementsAre("2027-01-01T00:05:00Z", "2027-01-01T00:35:00Z", "2027-01-01T23:05:00Z"));
  EXPECT_THAT(due_times(cron(" @Weekly\r\n"), "2027-01-01", 1), ElementsAre("2027-01-03T00:00:00Z"));
}

TEST(Cron, CountsTenYearsOfSeconds) {
  const Instant start = utc("2027-01-01");
  EXPECT_EQ(cron("* * * * * *", "America/New_York").count_between(start, start + 3653 * 24h), 3653 * 86400);
  EXPECT_EQ(cron("30 1,2 * * *", "America/New_York").count_between(start, start + 3653 * 24h), 3653 * 2);
  EXPECT_EQ(cron("* * * * *").count_between(start, start - 1h), 0);
}

TEST(Cron, EndsWithTheCalendar) {
  const CronSchedule schedule = cron("* * * * * *", "Asia/Tokyo");
  EXPECT_EQ(schedule.next_after(Instant::max()), std::nullopt);
  EXPECT_EQ(schedule.last_until(Instant::min() + 1s), std::nullopt);
}

TEST(CronErrors, NameTheFieldTheFaultAndARemedy) {
  EXPECT_EQ(cron_refusal("0 9-24 * * *"), "hour \"9-24\": 24 is out of range\n  write a number from 0 to 23");
  EXPECT_EQ(cron_refusal("*/0 * * * *"), "minute \"*/0\": the step is 0\n  write a step of 1 or more after the /");
  EXPECT_THAT(cron_refusal("0 0 * * MON;TUE"),
              HasSubstr(R"(day of week "MON;TUE": expected a comma or a blank at ";TUE")"));
  EXPECT_THAT(cron_refusal("0 0 0 ? * 0", Dialect::quartz), HasSubstr("from 1 to 7 (1 is Sunday)"));
  EXPECT_THAT(cron_refusal("* * * *"), HasSubstr("has 4 fields"));
  EXPECT_THAT(cron_refusal("* * * * *", Dialect::spring), HasSubstr("the spring dialect takes 6"));
  EXPECT_THAT(cron_refusal("@reboot"), HasSubstr("onBoot"));
}

TEST(CronErrors, WeekdayNumbersBesideAQuestionMarkNeedADialect) {
  EXPECT_THAT(cron_refusal("0 0 9 ? * 2-6"), HasSubstr("different days to Spring"));
  EXPECT_THAT(cron_refusal("0 0 9 ? * */2"), HasSubstr("different days to Spring"));
  EXPECT_EQ(cron_refusal("0 0 9 ? * 2-6", Dialect::quartz), "accepted");
  for (const char* plain : {"0 0 9 ? * MON-FRI", "0 0 9 ? * FRI#3", "0 0 9 ? * 0", "0 0 9 ? * 1-7", "0 0 9 * * 2-6"}) {
    EXPECT_EQ(cron_refusal(plain), "accepted") << plain;
  }
}

}  // namespace
}  // namespace schedulerd
