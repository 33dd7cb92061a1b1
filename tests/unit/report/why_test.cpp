#include "daemon/report/why.hpp"

#include "tests/unit/report/report_bed.hpp"

namespace schedulerd {
namespace {

using testing::HasSubstr;

class Why : public StoreBed {
 protected:
  Result<Json> ask(const std::string& time) const {
    Reader records = reader();
    WhySubject subject{"dump", defined ? std::optional{job.view} : std::nullopt, march_first};
    return answer_why(records, value_of(ask_why(std::move(subject), time, now, job.due_times)));
  }

  /// "verdict: text".
  std::string why(const std::string& time = "") const {
    const Json answer = value_of(ask(time));
    return std::string{answer["verdict"].text()} + ": " + std::string{answer["text"].text()};
  }

  Instant now = at("12:30:00");
  Scheduled job{cron_job("dump", "0 * * * *"), now};
  bool defined = true;
};

TEST_F(Why, ItRanAndTimesAreInTheJobsZone) {
  job = {cron_job("dump", "17 0 * * * *", "Europe/Berlin"), now};
  put({run_of("dump", 1, Outcome::succeeded, at("02:00:17"))});
  EXPECT_EQ(why("03:00"),
            "succeeded: dump was due at 2021-03-01 03:00:17 CET. It ran 2s late (run 1) and succeeded in 10s.");
  EXPECT_EQ(why("2021-03-01T03:00+01:00"), why("03:00"));
  EXPECT_EQ(why("2021-03-01"), why("03:00"));
  EXPECT_EQ(why("03:00:17"), why("03:00"));
  EXPECT_THAT(why("03:00:16"), HasSubstr("notDue"));
  EXPECT_EQ(value_of(ask("03:00"))["records"].items().at(0)["id"], 1);
}

TEST_F(Why, ARetriedRunIsJudgedByItsLastAttempt) {
  Record retry = run_of("dump", 1, Outcome::succeeded, at("02:00:00"));
  retry.key.attempt = 2;
  retry.started = at("02:10:00");
  retry.finished = at("02:11:00");
  put({run_of("dump", 1, Outcome::failed, at("02:00:00")), retry});
  EXPECT_EQ(why("02:00"),
            "succeeded: dump was due at 2021-03-01 02:00:00 UTC. It ran 2s late (run 1) and failed. "
            "Attempt 2 of run 1 started at 2021-03-01 02:10:00 UTC and succeeded in 60s.");
  EXPECT_EQ(why("02:10"), why("02:00"));
}

TEST_F(Why, InsideAMergedRecordOnlyDueTimesWereMissed) {
  Record missed = merged(run_of("dump", 1, Outcome::missed, at("01:00:00")), 5, 1h);
  missed.reason = "asleep\x1b";
  put({missed});
  EXPECT_EQ(why("03:00"),
            "missed: dump was due 5 times from 2021-03-01 01:00:00 UTC to 2021-03-01 05:00:00 UTC, and each was "
            "missed: asleep\\x1b.");
  EXPECT_THAT(why("03:20"), testing::StartsWith("notDue: dump was not due at 2021-03-01 03:20:00 UTC. The nearest due "
                                                "times are 2021-03-01 03:00:00 UTC and 2021-03-01 04:00:00 UTC."));
}

TEST_F(Why, ATimeAgoIsAsExactAsItIsWritten) {
  job = {rate_job("dump", 20s), now};
  put({run_of("dump", 1, Outcome::succeeded, at("12:29:00")), run_of("dump", 2, Outcome::failed, at("12:29:20"))});
  EXPECT_EQ(value_of(ask("1m"))["records"].items().size(), 2);
  EXPECT_EQ(value_of(ask("40s"))["records"].items().size(), 1);
}

TEST_F(Why, TheWorstOfAMinuteGivesTheVerdict) {
  job = {rate_job("dump", 20s), now};
  put({run_of("dump", 1, Outcome::succeeded, at("02:00:00")), run_of("dump", 2, Outcome::timed_out, at("02:00:20")),
       run_of("dump", 3, Outcome::succeeded, at("02:00:40"))});
  EXPECT_EQ(value_of(ask("02:00"))["verdict"], "timedOut");
  EXPECT_EQ(value_of(ask("02:00:40"))["verdict"], "succeeded");
}

TEST_F(Why, JitterDoesNotHideARunFromItsCronTime) {
  Definition definition = cron_job("dump", "0 * * * *");
  definition.profile.triggers.front().jitter = 10min;
  job = {definition, now};
  put({run_of("dump", 1, Outcome::succeeded, at("02:07:00"))});
  EXPECT_THAT(why("02:00"), HasSubstr("succeeded: dump was due at 2021-03-01 02:07:00 UTC"));
}

TEST_F(Why, TimesToComeAndTimesBeforeTheJob) {
  EXPECT_EQ(why("2021-03-01 15:00"),
            "upcoming: dump will be due at 2021-03-01 15:00:00 UTC, in " + format_roughly(150min) + ".");
  EXPECT_EQ(why("2021-03-01 15:01"),
            "notDue: dump is not due at 2021-03-01 15:01:00 UTC. "
            "The nearest due times are 2021-03-01 15:00:00 UTC and 2021-03-01 16:00:00 UTC.");
  EXPECT_EQ(why("2020-01-01 15:00"),
            "notDue: dump was not due at 2020-01-01 15:00:00 UTC. It has had its present schedule only since "
            "2021-03-01 00:00:00 UTC. The nearest due time is 2021-03-01 00:00:00 UTC.");
}

TEST_F(Why, PrunedIsSaidOnlyOfWhatWasPruned) {
  store->set_retention({.runs_per_job = 1});
  for (RunId id = 1; id <= 3; ++id) put({run_of("dump", id, Outcome::succeeded, march_first + id * 1h)});
  ASSERT_TRUE(comes_to_hold({3}));
  EXPECT_EQ(value_of(ask("01:00"))["verdict"], "pruned");
  EXPECT_EQ(value_of(ask("01:30"))["verdict"], "notDue");
  EXPECT_EQ(value_of(ask("2020-01-01"))["verdict"], "notDue");
  EXPECT_EQ(value_of(ask("03:00"))["verdict"], "succeeded");
}

TEST_F(Why, ADueTimeWithoutARecordIsNotCalledNotDue) {
  put({run_of("dump", 1, Outcome::succeeded, at("03:00:00"))});
  EXPECT_THAT(why("02:00"), HasSubstr("lost: dump was due at 2021-03-01 02:00:00 UTC, but nothing is on record"));
}

TEST_F(Why, WithoutATimeItTellsTheLatestAndWhatComesNext) {
  EXPECT_EQ(why(), "upcoming: dump has not been due yet. It is next due at 2021-03-01 13:00:00 UTC, in 30m.");
  Record skipped = run_of("dump", 2, Outcome::skipped, at("12:00:00"));
  skipped.reason = "paused";
  put({run_of("dump", 1, Outcome::succeeded, at("11:00:00")), skipped});
  job.view.pause = Pause{.by = "root", .reason = "moving"};
  job.view.next.reset();
  EXPECT_EQ(why(),
            "skipped: dump was due at 2021-03-01 12:00:00 UTC and was skipped: paused. "
            "The job is paused by root: moving.");
}

TEST_F(Why, AVanishedJobIsKnownByItsRecords) {
  defined = false;
  EXPECT_TRUE(value_of(ask("")).is_null());
  put({run_of("dump", 1)});
  EXPECT_THAT(why(), testing::EndsWith("succeeded in 10s. The job is no longer defined."));
  EXPECT_EQ(value_of(ask("2021-03-01T05:00Z"))["verdict"], "notDue");
}

TEST_F(Why, ABadTimeIsNamed) {
  EXPECT_THAT(ask_why({"dump"}, "teatime", now, job.due_times).error().message, HasSubstr("teatime"));
}

}  // namespace
}  // namespace schedulerd
