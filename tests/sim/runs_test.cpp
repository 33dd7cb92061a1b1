#include <fmt/core.h>

#include <stdexcept>

#include "common/engine/scenario.hpp"
#include "tests/sim/story.hpp"

namespace schedulerd {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Lines overlapping(std::string_view fields) {
  Story story{"2027-03-01", fmt::format(R"({{"fixedRate": "10m", {}}})", fields)};
  story.takes("job", 25min);
  story.run_for(26min);
  return story.told();
}

TEST(Overlap, EachPolicy) {
  EXPECT_THAT(overlapping(R"("overlap": "skip")"), ElementsAre("ran 00:00", "skipped 2"));
  EXPECT_THAT(overlapping(R"("overlap": null)"), ElementsAre("ran 00:00", "running 00:25", "skipped 1"));
  EXPECT_THAT(overlapping(R"("overlap": "replace")"), ElementsAre("killed 00:00", "killed 00:10", "running 00:20"));
  EXPECT_THAT(overlapping(R"("overlap": "allow", "maxInstances": 2)"),
              ElementsAre("ran 00:00", "running 00:10", "skipped 1"));
}

TEST(Overlap, HoldsForAManualRunUnlessForced) {
  Story story{"2027-03-01 00:59", R"({"cron": "@hourly"})"};
  story.takes("job", 10min);
  story.run_for(2min);
  EXPECT_EQ(story.run("job").error().message, R"(job "job" does not allow this overlap: run 1 was still running)");
  EXPECT_EQ(story.run("job", true)->outcome, Outcome::running);
}

TEST(Pools, AFullQueueAndALongWaitAreRejected) {
  Story story{
      "2027-03-01 00:59",
      R"([{"name": "a", "cron": "0 1 * * *", "pool": "p"}, {"name": "b", "cron": "1 1 * * *", "pool": "p", "startTimeout": "5m"},
                  {"name": "c", "cron": "2 1 * * *", "pool": "p"}, {"name": "d", "cron": "7 1 * * *", "pool": "p"}])",
      {{"p", {.limit = 1, .queue = 1}}}};
  story.takes("a", 10min);
  story.run_for(1h);
  EXPECT_EQ(story.of("b").at(0).reason, R"(it waited for pool "p" past its startTimeout)");
  EXPECT_EQ(story.of("c").at(0).reason, R"(the queue of pool "p" is full)");
  EXPECT_THAT(story.told("d"), ElementsAre("ran 01:10"));
}

TEST(Submissions, SurviveARebootAndShareAKeyWhileOpen) {
  Story story{"2027-03-01", "[]"};
  const RunId first = story.submit(R"({"in": "1h", "key": "k"})")->key.id;
  story.reboot(1min);
  EXPECT_EQ(story.submit(R"({"key": "k"})")->key.id, first);
  story.run_for(2h);
  EXPECT_NE(story.submit(R"({"key": "k"})")->key.id, first);
  EXPECT_THAT(story.told("submit"), ElementsAre("ran 01:00", "running 02:01"));
}

TEST(Submissions, AreRefusedWhenTheQueueIsFull) {
  Story story{"2027-03-01", "[]", {{"submit", {.limit = 1, .queue = 1}}}};
  EXPECT_TRUE(story.submit("{}"));
  EXPECT_TRUE(story.submit("{}"));
  EXPECT_EQ(story.submit("{}").error().message, R"(the queue of pool "submit" is full, with 1 waiting run)");
  EXPECT_EQ(story.of("submit").size(), 2U);
}

TEST(Retries, ClimbTheLadderAcrossARestartAndReachHooksOnce) {
  Story story{"2027-03-01",
              R"({"fixedDelay": "1h", "retry": {"attempts": 4, "delays": "1m 5m"}, "onFailure": {"command": "x"}})"};
  story.exits("job", {1});
  story.run_for(2min);
  story.reboot(1min);
  story.run_for(30min);
  EXPECT_THAT(story.told(), ElementsAre("failed 00:00", "failed 00:01", "failed 00:06", "failed 00:11"));
  EXPECT_THAT(story.heard(), ElementsAre("failure 1"));
  EXPECT_EQ(story.next(), "2027-03-01T01:11:00Z");
}

TEST(Retries, TheNextRunSupersedesOneAndItsFailureIsHeard) {
  Story story{"2027-03-01 00:00:30",
              R"({"cron": "* * * * *", "retry": {"attempts": 6}, "onFailure": {"command": "x"}})"};
  story.exits("job", {1});
  story.run_for(100s);
  EXPECT_THAT(story.told(), ElementsAre("failed 00:01", "failed 00:01:30", "failed 00:02", "waiting"));
  EXPECT_THAT(story.heard(), ElementsAre("failure 1"));
}

TEST(Retries, APauseCancelsOneWithARecord) {
  Story story{"2027-03-01", R"({"fixedDelay": "1h", "retry": {"attempts": 2}})"};
  story.exits("job", {1});
  story.run_for(1s);
  story.pause("job");
  story.run_for(1min);
  EXPECT_THAT(story.told(), ElementsAre("failed 00:00", "skipped 1"));
}

TEST(Failures, OnErrorPausesVisibly) {
  Story story{"2027-03-01", R"({"fixedRate": "1m", "onError": "pause", "successExitCodes": [0, 3]})"};
  story.exits("job", {3, 1});
  story.run_for(3min);
  EXPECT_THAT(story.told(), ElementsAre("ran 00:00", "failed 00:01", "skipped 2"));
  EXPECT_EQ(story.engine().view("job", story.now().wall)->pause->reason, "run 2 failed, exit 1");
}

TEST(Hooks, WaitForAStreakAndTellOfTheRecovery) {
  Story story{"2027-03-01",
              R"({"fixedRate": "1m", "onFailure": {"command": "x", "after": 3}, "onRecovery": {"command": "x"}})"};
  story.exits("job", {1, 0, 1, 1, 1, 0});
  story.run_for(10min);
  EXPECT_THAT(story.heard(), ElementsAre("failure 5", "recovery 7"));
}

TEST(Hooks, KeepToTheirRate) {
  Story story{"2027-03-01", R"({"fixedRate": "1m", "onFailure": {"command": "x", "atMostEvery": "1h"}})"};
  story.exits("job", {1});
  story.run_for(150min);
  EXPECT_EQ(story.hooks.size(), 3U);
}

TEST(Hooks, ThatHangTimeOutAndDoNotPileUp) {
  Story story{"2027-03-01", R"({"fixedRate": "1s", "onFailure": {"command": "sleep 9999"}})"};
  story.exits("job", {1});
  story.takes("hook", 9999s);
  story.run_for(10min);
  EXPECT_EQ(story.of().size(), 601U);
  EXPECT_EQ(story.runner().live().size(), 1U);
  EXPECT_LE(story.engine().census().waiting, 4);
  EXPECT_THAT(story.troubles(), ElementsAre("job failing", "job hook"));
}

TEST(Hooks, HearOfStuckOverdueAndMissed) {
  Story story{"2027-03-01 00:30", R"({"cron": "@hourly", "expectSuccessEvery": "3h", "onFailure": {"command": "x"}})"};
  story.takes("job", 100h);
  story.run_for(3h + 10min);
  story.down_for(1h);
  story.run_for(1min);
  EXPECT_THAT(story.heard(), ElementsAre("stuck 1", "overdue 0", "missed 5"));
  EXPECT_THAT(story.troubles(), ElementsAre("job missed", "job overdue", "job stuck"));
}

TEST(Hooks, OutputCannotAddAMailHeader) {
  Story story{"2027-03-01", R"({"name": "备份", "fixedRate": "1h", "onOutput": {"mail": "root"}})"};
  story.prints("备份", "x\r\nBcc: eve\n.\n");
  story.run_for(1s);
  const std::string& letter = story.hooks.at(0).job.profile().process.input;
  const std::string headers = letter.substr(0, letter.find("\n\n"));
  EXPECT_THAT(headers, HasSubstr("To: root\nSubject: =?UTF-8?B?"));
  EXPECT_THAT(headers, Not(HasSubstr("Bcc")));
  EXPECT_THAT(letter, HasSubstr("x\nBcc: eve\n"));
}

TEST(Chains, FollowTheFinalOutcome) {
  Story story{"2027-03-01",
              R"([{"name": "dump", "fixedRate": "1h", "retry": {"attempts": 2}}, {"name": "ship", "after": "dump"},
                                {"name": "mend", "after": {"job": "dump", "on": "failure"}}])"};
  story.exits("dump", {1, 0, 1});
  story.run_for(90min);
  EXPECT_THAT(story.told("ship"), ElementsAre("ran 00:00:30"));
  EXPECT_THAT(story.told("mend"), ElementsAre("ran 01:00:30"));
}

TEST(Boundary, AnExceptionAtAnyStageIsRecordedOnItsJobAndAllGoOn) {
  for (const Stage stage : {Stage::load, Stage::plan, Stage::admit, Stage::launch, Stage::finish, Stage::react}) {
    int throws = 1;
    const auto fault = [&](Stage now, std::string_view job) {
      if (now == stage && job == "job" && throws-- > 0) throw std::runtime_error{"planted"};
    };
    Story story{
        "2027-03-01",
        R"([{"name": "job", "fixedDelay": "1m", "pool": "p"}, {"name": "other", "fixedRate": "1m", "pool": "p"}])",
        {},
        {.before_step = fault}};
    story.run_for(10min + 5s);
    EXPECT_THAT(story.of(), Contains(testing::Field(&Record::reason, HasSubstr("planted"))));
    EXPECT_THAT(story.told().back(), testing::StartsWith("ran 00:10"));
    EXPECT_EQ(story.told("other").size(), 11U);
    EXPECT_THAT(story.troubles(), IsEmpty());
  }
}

TEST(Scenario, CarriesStateThroughDowntime) {
  const Instant from = time_of("2027-03-01");
  Lines dues;
  ASSERT_TRUE(simulate(
      jobs_of(R"({"fixedDelay": "1h"})"), {},
      {.from = from, .length = 4h, .takes = 30min, .disturbances = {{Disturbance::Kind::down, from + 10min, 2h}}},
      [&](const Record& record) {
        dues.push_back(format_utc(record.due) + " " + format_utc(record.started.value()));
      }));
  EXPECT_THAT(dues,
              ElementsAre("2027-03-01T00:00:00Z 2027-03-01T00:00:00Z", "2027-03-01T01:30:00Z 2027-03-01T02:10:00Z",
                          "2027-03-01T03:40:00Z 2027-03-01T03:40:00Z"));
}

TEST(Scenario, GivesEachRecordOfALongStoryOnceAndComplete) {
  // The times of one Sunday share a record, which grows while the other job's records come.
  const auto jobs =
      jobs_of(R"([{"name": "a", "cron": "* * * * *", "exclude": "* * * * SUN"}, {"name": "b", "cron": "* * * * *"}])");
  std::map<std::string, std::int64_t> due_times;
  RunId last = 0;
  ASSERT_TRUE(simulate(jobs, {}, {.from = time_of("2027-03-01") + 1s, .length = 24h * 15, .takes = 20s},
                       [&](const Record& record) {
                         EXPECT_EQ(record.key.id, ++last);
                         due_times[record.job] += is_open(record.outcome) ? 0 : record.count;
                       }));
  // The last of each is still running.
  EXPECT_THAT(due_times, ElementsAre(testing::Pair("a", 15 * 1440 - 1), testing::Pair("b", 15 * 1440 - 1)));
}

}  // namespace
}  // namespace schedulerd
