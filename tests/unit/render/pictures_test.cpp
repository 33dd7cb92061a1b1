#include <gmock/gmock.h>

#include "ctl/render/jobs.hpp"
#include "ctl/render/records.hpp"
#include "ctl/render/sparkline.hpp"
#include "ctl/render/timeline.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

using testing::HasSubstr;

Instant noon() { return instant_of("2027-03-01T12:00:00Z").value(); }

TEST(Times, AreAbsoluteAndRelative) {
  EXPECT_EQ(absolute_and_relative(noon() + 13h, *Zone::named("Europe/Berlin"), noon()),
            "Tue 2027-03-02 02:00:00 CET (in 13h)");
  EXPECT_EQ(relative(noon() - 7s, noon()), "7s ago");
  EXPECT_EQ(relative(noon() + 20ms, noon()), "now");
}

TEST(Sparkline, ScalesFromZero) {
  EXPECT_EQ(sparkline(std::vector<std::int64_t>{0, 1, 40, 80}), "▁▁▄█");
  EXPECT_EQ(sparkline(std::vector<std::int64_t>{0, 0}, " "), "  ");
}

TEST(Records, ReadBackWhatTheDaemonWrites) {
  const Record record{.key = {7, 2},
                      .job = "dump",
                      .cause = Cause::manual,
                      .due = noon(),
                      .started = noon(),
                      .finished = noon() + 1500ms,
                      .outcome = Outcome::timed_out,
                      .signal = 15,
                      .node = "db1"};
  EXPECT_EQ(record_from(to_json(record)), record);
  EXPECT_EQ(describe_fully(record), "timed out after 1.5s (manual, attempt 2) on db1");
}

TEST(RecordTable, HasAColumnForNodesOnlyIfARecordNamesOne) {
  RecordTable records{{.zone = *Zone::named("Europe/Berlin")}};
  records.add({.key = {1, 1}, .job = "dump", .due = noon(), .outcome = Outcome::missed});
  EXPECT_EQ(records.table().render({}),
            "RUN  JOB   TIME                     OUTCOME\n"
            "1    dump  2027-03-01 13:00:00 CET  missed\n");
  records.add({.key = {2, 1}, .job = "dump", .due = noon(), .outcome = Outcome::running, .node = "db1"});
  EXPECT_EQ(records.table().render({}),
            "RUN  JOB   NODE  TIME                     OUTCOME\n"
            "1    dump        2027-03-01 13:00:00 CET  missed\n"
            "2    dump  db1   2027-03-01 13:00:00 CET  running\n");
}

TEST(JobTable, ShowsWhatNeedsAttention) {
  const Json summaries = *parse_json(R"([
    {"name": "poll", "schedule": "every 5s", "state": "running", "next": "2027-03-01T12:00:03Z", "failures": 4,
     "lastRun": {"due": "2027-03-01T11:59:53Z", "outcome": "failed", "exitCode": 23}},
    {"name": "report", "schedule": "0 8 * * MON", "state": "paused"},
    {"name": "typo", "state": "invalid", "problem": "timeout: 30 has no unit\n  write 30s"}])");
  JobTable jobs{noon()};
  for (const Json& summary : summaries.items()) jobs.add(summary);
  EXPECT_EQ(jobs.table().render({}),
            "JOB     SCHEDULE     STATE    NEXT   LAST    OUTCOME\n"
            "poll    every 5s     running  in 3s  7s ago  failed, exit 23 (4 in a row)\n"
            "report  0 8 * * MON  paused   -      never   -\n"
            "typo    -            invalid  -      never   timeout: 30 has no unit\n");
}

TEST(Inspection, DrawsDurationsOldestFirst) {
  Json::Array recent;
  for (const Duration length : {80s, 40s, 10s}) {
    recent.push_back(to_json(Record{.started = noon(), .finished = noon() + length, .outcome = Outcome::succeeded}));
  }
  EXPECT_THAT(render_inspection(Json::Object{{"name", "dump"}, {"recent", recent}}, noon(), {}),
              HasSubstr("▁▄█  10s to 80s"));
}

Json day_of(std::string_view name) {
  Json::Array load(24, 0);
  load[3] = 8;
  load[15] = 1;
  return Json::Object{{"from", noon() - 12h},
                      {"to", noon() + 12h},
                      {"now", noon()},
                      {"load", load},
                      {"rows", Json::Array{Json::Object{{"job", name}, {"cells", "oofo  mksoor  dd        "}}}}};
}

TEST(Timeline, ShowsFailuresGapsAndPileUpsWithoutColour) {
  EXPECT_EQ(render_timeline(day_of("备份"), *Zone::named("UTC"), {}),
            "        ╷03-01      ╷12:00\n"
            "备份    ••X•  MK-••>│ ··\n"
            "starts     █           ▁\n"
            "                    ╵now\n"
            "\n"
            "• succeeded  X failed  M missed  K killed  - skipped  > running  · due\n"
            "2027-03-01 00:00:00 to 2027-03-02 00:00:00 UTC, 60m a column\n"
            "busiest: 8 starts in the column from 2027-03-01 03:00:00\n");
}

TEST(Timeline, FitsANarrowTerminal) {
  const Terminal narrow{.columns = 44};
  ASSERT_EQ(timeline_columns(narrow), 24);
  for (const std::string& line :
       lines_of(render_timeline(day_of(std::string(100, 'x')), *Zone::named("UTC"), narrow))) {
    EXPECT_LE(display_width(line), 44) << line;
  }
}

}  // namespace
}  // namespace schedulerd::ctl
