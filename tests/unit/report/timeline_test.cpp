#include "daemon/report/timeline.hpp"

#include "tests/unit/report/report_bed.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;

/// Twelve columns of an hour, with the present in the seventh.
class Drawing : public StoreBed {
 protected:
  std::vector<std::string> rows_of(const std::vector<Definition>& definitions) {
    Timeline timeline = value_of(Timeline::over("2021-03-01T00:00Z", "12h", 12, now));
    std::vector<Timeline::Subject> jobs;
    for (const Definition& definition : definitions) {
      const Scheduled job{definition, now};
      jobs.push_back({job.view, job.due_times});
    }
    Reader records = reader();
    std::vector<std::string> rows;
    for (const Json& row : value_of(timeline.draw(jobs, records))) rows.emplace_back(row["cells"].text());
    picture = timeline.frame();
    return rows;
  }

  Instant now = at("06:30:00");
  Json picture;
};

TEST_F(Drawing, ThePastComesFromTheRecordAndTheRestFromTheSchedule) {
  put({run_of("b", 1, Outcome::succeeded, at("00:00:00")), run_of("b", 2, Outcome::failed, at("01:00:00")),
       run_of("b", 3, Outcome::succeeded, at("01:30:00")), run_of("b", 4, Outcome::killed, at("03:00:00")),
       run_of("b", 5, Outcome::running, at("05:00:00")), run_of("b", 6, Outcome::skipped, at("06:00:00")),
       run_of("b", 7, Outcome::failed, Cause::hook)});
  EXPECT_THAT(rows_of({cron_job("a", "0 8 * * *"), cron_job("b", "0 */2 * * *")}),
              ElementsAre("        d   ", "of k rr d d "));
  EXPECT_EQ(picture["load"].dump(), "[1,2,0,1,0,1,0,0,2,0,1,0]");
  EXPECT_EQ(picture["to"], "2021-03-01T12:00:00Z");
}

TEST_F(Drawing, MergedRecordsCoverTheirDueTimes) {
  put({merged(run_of("a", 1, Outcome::missed, march_first - 3h), 5, 2h),
       merged(run_of("b", 2, Outcome::skipped, march_first - 1h), 200, 1min)});
  EXPECT_THAT(rows_of({cron_job("a", "0 23 * * *"), cron_job("b", "0 23 * * *")}),
              ElementsAre(" m m m      ", "sss         "));
}

TEST_F(Drawing, FrequentJobsAreCountedWithoutVisitingEachTime) {
  EXPECT_THAT(rows_of({rate_job("a", 1ms), cron_job("b", "* * 8,9 * * *"), cron_job("c", "* * 8,9 * * *")}),
              ElementsAre("      dddddd", "        dd  ", "        dd  "));
  EXPECT_EQ(picture["load"].dump(), "[0,0,0,0,0,0,1799999,3600000,3607200,3607200,3600000,3600000]");
}

TEST_F(Drawing, BadSpansAreRefusedByName) {
  EXPECT_THAT(Timeline::over("soon", "", 60, now).error().message, testing::StartsWith("from: "));
  EXPECT_THAT(Timeline::over("", "0s", 60, now).error().message, testing::StartsWith("for: "));
  EXPECT_THAT(Timeline::over("", "", 0, now).error().message, testing::StartsWith("columns: "));
}

}  // namespace
}  // namespace schedulerd
