#include <fmt/core.h>

#include "tests/sim/story.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Intervals, RateCountsFromStartsAndDelayFromEnds) {
  Story story{"2027-03-01", R"([{"name": "rate", "fixedRate": "3m"}, {"name": "delay", "fixedDelay": "3m"}])"};
  story.takes("rate", 1min);
  story.takes("delay", 1min);
  story.run_for(10min);
  EXPECT_THAT(story.told("rate"), ElementsAre("ran 00:00", "ran 00:03", "ran 00:06", "ran 00:09"));
  EXPECT_THAT(story.told("delay"), ElementsAre("ran 00:00", "ran 00:04", "ran 00:08"));
}

TEST(Intervals, StartAtAnchorsTheGridAndEndAtFinishesIt) {
  Story story{"2027-03-01 10:20", R"({"fixedRate": "1h", "startAt": "2027-01-01 00:15", "endAt": "2027-03-01 12:15"})"};
  story.run_for(5h);
  EXPECT_THAT(story.told(), ElementsAre("ran 11:15", "ran 12:15"));
  EXPECT_EQ(story.engine().view("job", story.now().wall)->state, JobState::finished);
}

TEST(Triggers, ThoseDueTogetherGiveOneRun) {
  Story story{"2027-03-01 00:01", R"({"triggers": [{"cron": "*/20 * * * *"}, {"cron": "*/30 * * * *"}]})"};
  story.run_for(1h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:20", "ran 00:30", "ran 00:40", "ran 01:00"));
}

TEST(Triggers, ExcludedTimesAreRecordedAndLeftOutOfNext) {
  Story story{"2027-12-23 10:00", R"({"cron": "0 9 * * *", "exclude": ["2027-12-24/2027-12-26"]})"};
  EXPECT_EQ(story.next(), "2027-12-27T09:00:00Z");
  story.run_for(96h);
  EXPECT_THAT(story.told(), ElementsAre("skipped 3", "ran 09:00"));
}

TEST(DaylightSaving, ARestartInTheRepeatedHourDoesNotDoubleADailyJob) {
  Story story{"2023-10-28 23:00", R"({"cron": "0 0 2 * * *", "zone": "Europe/Berlin"})"};
  story.run_until("2023-10-29 00:30");
  story.down_for(1s);
  story.run_for(3h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00"));
}

TEST(Misfire, FixedRateRunsOnceAfterSuspendAndKeepsItsPhase) {
  Story story{"2027-03-01", R"({"fixedRate": "1h"})"};
  story.run_for(30min);
  story.suspend_for(6h);
  story.run_for(1h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "missed 5", "ran 06:30", "ran 07:00"));
}

TEST(Misfire, AStallGivesOneMakeUpRun) {
  Story story{"2027-03-01", R"({"fixedRate": "1s"})"};
  story.run_for(500ms);
  story.suspend_for(120s);
  story.run_for(1s);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "missed 119", "ran 00:02:00.5", "ran 00:02:01"));
}

TEST(Misfire, EachPolicyTreatsDowntimeAndSuspendAlike) {
  const std::map<std::string, Lines> expected{
      {"skip", {}}, {"once", {"03-03 21:00"}}, {"all", {"03-01 21:00", "03-02 21:00", "03-03 21:00"}}};
  for (const auto& [policy, dues] : expected) {
    for (const bool asleep : {false, true}) {
      Story story{"2027-03-01 12:00", fmt::format(R"({{"cron": "0 21 * * *", "misfire": "{}"}})", policy)};
      story.takes("job", 1min);
      asleep ? story.suspend_for(59h) : story.down_for(59h);
      story.run_for(1h);
      EXPECT_EQ(story.dues(), dues) << policy;
    }
  }
}

TEST(Misfire, AllRunsTheNewestOneAtATimeWhateverOverlapSays) {
  Story story{"2027-03-01 00:30", R"({"cron": "@hourly", "misfire": "all", "misfireLimit": 2, "overlap": "allow"})"};
  story.takes("job", 20min);
  story.down_for(5h);
  story.run_for(80min);
  EXPECT_THAT(story.told(), ElementsAre("missed 3", "ran 05:30", "ran 05:50", "ran 06:10"));
}

TEST(Misfire, ARebootDoesNotCostADailyJobItsRun) {
  Story story{"2027-03-01 02:29", R"({"cron": "30 2 * * *"})"};
  story.reboot(4min);
  story.run_for(1min);
  EXPECT_THAT(story.told(), ElementsAre("ran 02:33"));
}

TEST(Misfire, TenYearsDownAreOneRecord) {
  Story story{"2027-01-01", R"({"cron": "* * * * * *"})"};
  story.reboot(time_of("2037-01-01") - time_of("2027-01-01"));
  story.run_for(1s);
  EXPECT_THAT(story.told(), ElementsAre("missed 315619199", "ran 00:00", "ran 00:00:01"));
}

TEST(Misfire, MadeUpRunsEnterAPoolInTheOrderOfTheirDueTimes) {
  Story story{"2027-03-01 10:00", R"([{"name": "c", "cron": "15 10 * * *", "misfire": "once", "pool": "one"},
                                      {"name": "a", "cron": "5 10 * * *", "misfire": "once", "pool": "one"},
                                      {"name": "b", "cron": "10 10 * * *", "misfire": "once", "pool": "one"}])"};
  for (const char* job : {"a", "b", "c"}) story.takes(job, 1min);
  story.down_for(1h);
  story.run_for(1h);
  EXPECT_THAT(story.told("a"), ElementsAre("ran 11:00"));
  EXPECT_THAT(story.told("b"), ElementsAre("ran 11:01"));
  EXPECT_THAT(story.told("c"), ElementsAre("ran 11:02"));
}

TEST(Misfire, FailedIsNotMissed) {
  Story story{"2027-03-01 00:30", R"({"cron": "@hourly", "timeout": "60s", "misfire": "all"})"};
  story.takes("job", 300s);
  story.run_for(2h);
  EXPECT_THAT(story.told(), ElementsAre("timedOut 01:00", "timedOut 02:00"));
}

TEST(ClockSteps, ASmallStepBackNeitherHastensNorRepeatsARun) {
  Story story{"2027-03-01 00:30", R"({"cron": "@hourly"})"};
  story.step_clock(-2s);
  story.run_until("2027-03-01 01:00:01");
  story.step_clock(-2s);
  story.run_for(10min);
  EXPECT_THAT(story.told(), ElementsAre("ran 01:00"));
}

TEST(ClockSteps, AfterAnHourBackASweepCarriesOnAndADailyJobDoesNotRepeat) {
  Story story{"2027-03-01 01:50",
              R"([{"name": "sweep", "cron": "*/30 * * * *"}, {"name": "daily", "cron": "0 2 * * *"}])"};
  story.run_for(15min);
  story.step_clock(-1h);
  story.run_for(1h);
  EXPECT_THAT(story.told("sweep"), ElementsAre("ran 02:00", "ran 01:30", "ran 02:00"));
  EXPECT_THAT(story.told("daily"), ElementsAre("ran 02:00"));
}

TEST(ClockSteps, IntervalsIgnoreThem) {
  Story story{"2027-03-01", R"({"fixedRate": "1h"})"};
  story.run_for(30min);
  story.step_clock(10h);
  story.run_for(1h);
  story.stop_daemon();
  story.step_clock(-5h);
  story.start_daemon();
  story.run_for(1h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "ran 11:00", "ran 07:00"));
}

TEST(ClockSteps, ABootIn2098IsForgottenOnceCorrected) {
  const Duration wrong = time_of("2098-03-01") - time_of("2027-03-01");
  for (const bool by_reboot : {false, true}) {
    Story story{"2027-03-01 00:30",
                R"([{"name": "cron", "cron": "0 */2 * * *"}, {"name": "rate", "fixedRate": "2h"}])"};
    story.reboot(wrong);
    story.run_for(3h);
    by_reboot ? story.reboot(-wrong) : story.step_clock(-wrong);
    story.down_for(1s);
    EXPECT_EQ(story.next("cron"), "2027-03-01T04:00:00Z");
    EXPECT_LE(story.next("rate"), "2027-03-01T05:30:00Z");
  }
}

TEST(ClockSteps, ABootIn1970MakesUpNothingThatHadRun) {
  Story story{"2027-03-01 08:00", R"({"cron": "0 9 * * *", "misfire": "all"})"};
  story.run_for(2h);
  story.reboot(time_of("1970-01-01") - story.now().wall);
  story.run_for(1min);
  story.step_clock(time_of("2027-03-01 10:05") - story.now().wall);
  story.run_for(24h);
  EXPECT_THAT(story.dues(), ElementsAre("03-01 09:00", "03-02 09:00"));
  EXPECT_EQ(story.of().size(), 2U);
}

TEST(Restarts, AFixedDelayKeepsItsPhase) {
  Story story{"2027-03-01", R"({"fixedDelay": "24h"})"};
  for (int restart = 0; restart < 8; ++restart) {
    story.run_for(8h - 1min);
    story.reboot(1min);
  }
  EXPECT_THAT(story.dues(), ElementsAre("03-01 00:00", "03-02 00:00", "03-03 00:00"));
}

TEST(Restarts, JitterIsNeverRedrawn) {
  Story story{"2027-02-28 23:00", R"({"cron": "@daily", "jitter": "22h"})"};
  Lines shown;
  for (int hour = 0; hour < 72; ++hour) {
    if (shown.empty() || shown.back() != story.next()) shown.push_back(story.next());
    story.run_for(1h);
    story.down_for(0s);
  }
  Lines ran;
  for (const Record& record : story.of()) ran.push_back(format_utc(record.started.value()));
  ran.push_back(story.next());
  EXPECT_EQ(ran.size(), 4U);
  shown.resize(3);
  ran.resize(3);
  EXPECT_EQ(shown, ran);
}

TEST(Restarts, AtAndOnBootDoNotRunAgainUntilTheNextBoot) {
  const std::string jobs = R"([{"name": "at", "at": "2027-03-01 00:10"}, {"name": "boot", "onBoot": true})";
  Story story{"2027-03-01", jobs + "]"};
  story.run_for(1h);
  story.edit(jobs + R"(, {"name": "added", "onBoot": true}])");
  story.down_for(1h);
  story.run_for(1h);
  EXPECT_THAT(story.told("added"), IsEmpty());
  story.reboot(1h);
  story.run_for(1h);
  EXPECT_THAT(story.told("at"), ElementsAre("ran 00:10"));
  EXPECT_THAT(story.told("boot"), ElementsAre("ran 00:00", "ran 04:00"));
  EXPECT_THAT(story.told("added"), ElementsAre("ran 04:00"));
}

TEST(Restarts, ARunIsAdoptedOrElseLost) {
  Story story{"2027-03-01", R"({"fixedDelay": "10m"})"};
  story.takes("job", 5min);
  story.run_for(1min);
  story.down_for(6min);
  story.run_until("2027-03-01 00:16");
  story.reboot(1min);
  story.run_for(16min);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "lost 00:15", "ran 00:27"));
}

TEST(Restarts, ALaunchAheadOfItsRecordIsNeverRepeated) {
  for (const bool power_cut : {false, true}) {
    Story story{"2027-03-01 00:30", R"({"cron": "@hourly"})"};
    story.kill_daemon_at(Simulation::Crash::before_commit);
    story.run_for(30min);
    ASSERT_THAT(story.told(), IsEmpty());
    power_cut ? story.reboot(10s) : story.start_daemon();
    story.run_for(1h);
    EXPECT_THAT(story.told(), ElementsAre(power_cut ? "lost 1" : "ran 01:00", "ran 02:00"));
  }
}

TEST(PowerCut, RepeatsNoRunThatOneOfTwoTriggersExcludes) {
  Story story{"2027-03-01 00:30",
              R"({"triggers": [{"cron": "@hourly", "exclude": ["0 1 * * *"]}, {"cron": "@hourly"}]})"};
  story.kill_daemon_at(Simulation::Crash::before_commit);
  story.run_for(30min);
  story.reboot(10s);
  story.run_for(1h);
  EXPECT_THAT(story.told(), ElementsAre("lost 1", "ran 02:00"));
}

TEST(Edits, MakeUpNoTimeFromBeforeThem) {
  Story story{"2027-03-01", R"({"cron": "0 0 11 * * FRI", "misfire": "once"})"};
  story.run_until("2027-03-11 12:00");
  story.edit(R"({"cron": "0 30 11 * * FRI", "misfire": "once"})");
  story.run_for(24h);
  EXPECT_THAT(story.dues(), ElementsAre("03-05 11:00", "03-12 11:30"));
}

TEST(Edits, AJobThatVanishesKeepsItsPhaseAndPause) {
  Story story{"2027-03-01", R"({"fixedRate": "1h"})"};
  story.run_for(10min);
  story.pause("job", time_of("2027-03-01 04:30"));
  story.edit("[]");
  story.reboot(3h);
  story.edit(R"({"fixedRate": "1h", "command": "other"})");
  story.run_for(2h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "skipped 1", "ran 05:00"));
}

TEST(Pauses, TimesThatPassAreOneRecordAcrossARestart) {
  Story story{"2027-03-01 22:10", R"({"cron": "@hourly", "misfire": "all"})"};
  story.pause("job", time_of("2027-03-02 03:30"));
  EXPECT_EQ(story.next(), "2027-03-02T04:00:00Z");
  story.run_until("2027-03-02 01:00");
  story.down_for(1s);
  story.run_until("2027-03-02 04:10");
  EXPECT_THAT(story.told(), ElementsAre("skipped 5", "ran 04:00"));
}

TEST(Reschedule, MovesTheNextDueTimeOnce) {
  Story story{"2027-03-01 00:10", R"({"cron": "@hourly"})"};
  story.reschedule("job", 5min);
  EXPECT_EQ(story.next(), "2027-03-01T00:15:00Z");
  story.run_until("2027-03-01 02:10");
  story.reschedule("job", 2h);
  EXPECT_EQ(story.next(), "2027-03-01T04:10:00Z");
  story.run_until("2027-03-01 05:10");
  EXPECT_THAT(story.told(), ElementsAre("ran 00:15", "ran 02:00", "skipped 1", "ran 04:10", "ran 05:00"));
}

TEST(Reschedule, AJobMayComputeItsOwnDelay) {
  Story story{"2027-03-01", R"({"fixedDelay": "1h"})"};
  story.takes("job", 2min);
  story.run_for(1min);
  story.reschedule("job", 9min);
  story.run_for(2h);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "ran 00:10", "ran 01:12"));
}

}  // namespace
}  // namespace schedulerd
