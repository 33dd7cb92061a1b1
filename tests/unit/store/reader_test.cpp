#include <limits>
#include <random>

#include "common/job/job.hpp"
#include "tests/unit/store/store_bed.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Reading = StoreBed;

std::int64_t runs_that(const Totals& totals, Outcome outcome) { return totals.runs.at(static_cast<int>(outcome)); }

std::vector<RunId> ids_that_match(const std::vector<Record>& all, const HistoryQuery& query) {
  std::vector<RunId> found;
  for (const Record& record : std::vector(all.rbegin(), all.rend())) {
    const Instant latest = record.finished.value_or(record.started.value_or(record.due));
    const bool hidden = record.cause == Cause::hook && is_open(record.outcome);
    if (!hidden && (query.job.empty() || record.job == query.job) &&
        (query.owner.empty() || owner_of(record.job) == query.owner) && (!query.failed || is_failure(record.outcome)) &&
        latest >= query.since) {
      found.push_back(record.key.id);
    }
  }
  return found;
}

std::vector<RunId> ids_in_pages(Reader reader, HistoryQuery query) {
  std::vector<RunId> found;
  for (;;) {
    const std::vector<Record> page = value_of(reader.history(query));
    for (const Record& record : page) found.push_back(record.key.id);
    if (page.size() < query.limit) return found;
    query.before = page.back().key;
  }
}

TEST_F(Reading, EveryFilterOfHistoryAgreesWithAPlainSearch) {
  std::mt19937 random{1};
  const std::array<std::string, 4> jobs{"a", "alice/a", "alice/b", "bob/a"};
  std::vector<Record> all;
  for (RunId id = 1; id <= 2500; ++id) {
    all.push_back(run_of(jobs.at(random() % 4), id, static_cast<Outcome>(random() % outcome_count),
                         static_cast<Cause>(random() % 7)));
  }
  put(all);
  const std::array<std::optional<Instant>, 3> sinces{std::nullopt, march_first + 100min, march_first + 2400min};
  for (const auto& [job, owner] : {std::pair{"", ""}, {"a", ""}, {"", "alice"}, {"alice/b", "alice"}, {"a", "bob"}}) {
    for (const bool failed : {false, true}) {
      for (const auto& since : sinces) {
        const HistoryQuery query{.job = job, .owner = owner, .failed = failed, .since = since, .limit = 97};
        EXPECT_EQ(ids_in_pages(reader(), query), ids_that_match(all, query)) << job << ' ' << owner << ' ' << failed;
      }
    }
  }
}

TEST_F(Reading, SinceFindsAMergedRecordThatBeganBefore) {
  put({merged(run_of("a", 1, Outcome::missed), 60, 1min)});
  EXPECT_THAT(ids({.since = march_first + 60min}), ElementsAre(1));
  EXPECT_THAT(ids({.since = march_first + 61min}), IsEmpty());
}

TEST_F(Reading, ARunCountsOnceByItsFinalAttempt) {
  Batch first = batch_of({run_of("a", 1, Outcome::failed)});
  first.writes.records[0].concludes = false;
  Record second = run_of("a", 1);
  second.key.attempt = 2;
  second.started = second.due + 30s;
  second.finished = second.due + 35s;
  ASSERT_TRUE(commit(first));
  put({second, run_of("b", 2)});

  EXPECT_THAT(value_of(reader().attempts(1)), ElementsAre(run_of("a", 1, Outcome::failed), second));
  const Totals sums = totals("a");
  EXPECT_EQ(runs_that(sums, Outcome::failed), 0);
  EXPECT_EQ(runs_that(sums, Outcome::succeeded), 1);
  EXPECT_EQ(sums.last_success, second.finished);
  EXPECT_EQ(sums.last_duration, 5s);
  EXPECT_EQ(sums.last_lateness, 2s);
}

TEST_F(Reading, NoNumberWrapsAroundToAnotherRun) {
  put({run_of("a", 1)});
  for (const RunId id : {RunId{-1}, RunId{0}, (RunId{1} << 40) + 1, std::numeric_limits<RunId>::max()}) {
    EXPECT_THAT(value_of(reader().attempts(id)), IsEmpty());
  }
}

TEST_F(Reading, AGrowingRecordCountsEachDueTimeOnce) {
  for (const int count : {1, 2, 5}) {
    ASSERT_TRUE(commit({.writes = {.records = {{merged(run_of("a", 1, Outcome::skipped), count, 1min)}}}}));
  }
  EXPECT_EQ(runs_that(totals("a"), Outcome::skipped), 5);
  EXPECT_THAT(ids(), ElementsAre(1));
}

TEST_F(Reading, TheLastRunIsTheLatestAttemptThatStartedOrFailed) {
  put({run_of("a", 1, Outcome::missed), run_of("a", 2, Outcome::waiting)});
  EXPECT_FALSE(totals("a").last_run);
  put({run_of("a", 2, Outcome::running), run_of("a", 3, Outcome::skipped)});
  EXPECT_EQ(totals("a").last_run, run_of("a", 2, Outcome::running));

  Record rejected = run_of("a", 4, Outcome::rejected);
  rejected.started.reset();
  put({rejected, run_of("a", 5, Outcome::failed, Cause::hook), run_of("a", 6, Outcome::failed, Cause::submit)});
  put({run_of("a", 2)});
  EXPECT_EQ(totals("a").last_run, rejected);
  EXPECT_EQ(runs_that(totals("a"), Outcome::failed), 0);
  EXPECT_EQ(runs_that(value_of(reader().submission_totals("")), Outcome::failed), 1);
  EXPECT_EQ(value_of(reader().latest_attempt("a")), run_of("a", 6, Outcome::failed, Cause::submit));
}

TEST_F(Reading, OneScanGivesEachJobOnceAndInOrder) {
  put({run_of("d", 1), run_of("b", 2), run_of("é", 3, Outcome::running), run_of("a", 4, Outcome::running),
       run_of("b", 5, Outcome::running), run_of("b", 6, Outcome::running),
       run_of("c", 7, Outcome::succeeded, Cause::submit)});
  std::vector<std::string> seen;
  ASSERT_TRUE(reader().each_totals([&](std::string_view job, const Totals& sums) {
    seen.push_back(std::string{job} + std::to_string(sums.last_run->key.id));
  }));
  EXPECT_THAT(seen, ElementsAre("a4", "b6", "d1", "é3"));
}

TEST_F(Reading, ALongRecordIsFoundBehindManyShortOnes) {
  std::vector<Record> records{merged(run_of("a", 1, Outcome::skipped), 100, 1min), run_of("b", 80)};
  for (RunId id = 2; id <= 50; ++id) records.push_back(run_of("a", id, Outcome::succeeded, Cause::manual));
  records.push_back(run_of("a", 200, Outcome::waiting));
  put(records);

  const Span span{march_first + 80min, march_first + 81min};
  const Surroundings found = value_of(reader().around("a", span, 10));
  EXPECT_THAT(found.within, ElementsAre(records.front()));
  EXPECT_EQ(found.before->key.id, 50);
  EXPECT_EQ(found.after->key.id, 200);

  std::vector<std::pair<std::size_t, Outcome>> marks;
  const std::array<std::string_view, 3> jobs{"a", "none", "b"};
  ASSERT_TRUE(
      reader().each_mark(jobs, span, [&](auto job, const Mark& mark) { marks.emplace_back(job, mark.outcome); }));
  EXPECT_THAT(marks, ElementsAre(testing::Pair(0, Outcome::skipped), testing::Pair(2, Outcome::succeeded)));
}

}  // namespace
}  // namespace schedulerd
