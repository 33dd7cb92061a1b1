#include "tests/unit/store/store_bed.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using Retaining = StoreBed;

constexpr Duration for_ever = std::chrono::years{200};

Record with_output(Record record, std::int64_t bytes) {
  record.output_bytes = bytes;
  return record;
}

TEST_F(Retaining, FailuresAndOpenRecordsOutliveSuccesses) {
  store->set_retention({.runs_per_job = 2});
  put({run_of("a", 1, Outcome::running), run_of("b", 2)});
  for (RunId id = 3; id <= 5; ++id) put({run_of("a", id, Outcome::failed)});
  for (RunId id = 6; id <= 9; ++id) put({run_of("a", id)});
  EXPECT_TRUE(comes_to_hold({9, 8, 5, 4, 2, 1}));
  EXPECT_THAT(removed_outputs(), ElementsAre(3, 6, 7));
  EXPECT_EQ(totals("a").pruned, (Span{march_first + 3min, march_first + 7min}));
}

TEST_F(Retaining, TotalsAndTheLastRunSurvive) {
  store->set_retention({.runs_per_job = 1});
  put({run_of("a", 1), run_of("a", 2), run_of("a", 3, Outcome::skipped)});
  ASSERT_TRUE(comes_to_hold({3}));
  reopen();
  EXPECT_EQ(totals("a").last_run, run_of("a", 2));
  EXPECT_EQ(totals("a").runs.at(static_cast<int>(Outcome::succeeded)), 2);
}

TEST_F(Retaining, ALowerLimitReachesJobsThatAreIdle) {
  std::vector<Record> records;
  for (RunId id = 1; id <= 1800; ++id) records.push_back(run_of("job" + std::to_string(id % 600), id));
  put(records);
  store->set_retention({.runs_per_job = 2});
  EXPECT_TRUE(eventually([&] { return ids().size() == 1200; }));
  store->set_retention({.runs_per_job = 1});
  EXPECT_TRUE(eventually([&] { return ids().size() == 600; }));
  EXPECT_EQ(ids().back(), 1201);
}

TEST_F(Retaining, FailedHooksDoNotPushOutTheFailureThatCalledThem) {
  store->set_retention({.runs_per_job = 1, .keep = for_ever});
  put({run_of("a", 1, Outcome::failed), run_of("a", 2, Outcome::failed, Cause::hook),
       run_of("a", 3, Outcome::failed, Cause::hook)});
  EXPECT_TRUE(comes_to_hold({3, 1}));
  EXPECT_FALSE(totals("a").pruned);
}

TEST_F(Retaining, OutputIsEvictedFromTheLargestJobOldestFirst) {
  store->set_retention({.output_per_run = 10'000, .output_total = 35'000});
  put({with_output(run_of("quiet", 1), 100), with_output(run_of("medium", 2), 9000)});
  reopen();
  store->set_retention({.output_per_run = 10'000, .output_total = 35'000});
  for (RunId id = 3; id <= 7; ++id) put({with_output(run_of("flood", id), 1'000'000)});
  EXPECT_TRUE(eventually([&] { return removed_outputs().size() == 3; }));
  reopen();
  EXPECT_THAT(removed_outputs(), ElementsAre(3, 4, 5));
  EXPECT_EQ(ids().size(), 7);
}

TEST_F(Retaining, OutputOfPrunedRecordsNoLongerCounts) {
  store->set_retention({.runs_per_job = 1, .output_total = 3500});
  put({with_output(run_of("b", 1), 1000)});
  for (RunId id = 2; id <= 9; ++id) {
    put({with_output(run_of("a", id), 1000)});
    ASSERT_TRUE(comes_to_hold({id, 1}));
  }
  EXPECT_THAT(removed_outputs(), ElementsAre(2, 3, 4, 5, 6, 7, 8));
}

TEST_F(Retaining, OneOwnersSubmissionsDoNotEvictAnothers) {
  store->set_retention({.runs_per_job = 1, .keep = for_ever, .submissions_per_owner = 2});
  put({run_of("task", 1, Outcome::succeeded, Cause::submit), run_of("task", 2, Outcome::succeeded, Cause::submit),
       run_of("alice/x", 3, Outcome::waiting, Cause::submit)});
  for (RunId id = 4; id <= 8; ++id) put({run_of("alice/" + std::to_string(id), id, Outcome::failed, Cause::submit)});
  EXPECT_TRUE(comes_to_hold({8, 7, 3, 2, 1}));
}

TEST_F(Retaining, SubmissionsExpireWithoutAnotherCommit) {
  Record recent = run_of("task", 3, Outcome::succeeded, Cause::submit);
  recent.finished = read_clocks().wall;
  put({run_of("job", 1), run_of("task", 2, Outcome::waiting, Cause::submit), recent});
  store->set_retention({.keep = 200ms});
  EXPECT_TRUE(comes_to_hold({2, 1}));
}

TEST_F(Retaining, AVanishedJobIsForgottenOnceItsTimeIsUpAndItsRunsHaveEnded) {
  Batch batch = batch_of(
      {run_of("old", 1), run_of("old", 2, Outcome::failed), run_of("recent", 3), run_of("live", 4, Outcome::running)});
  batch.writes.jobs = {{"old", "", march_first}, {"recent", "", read_clocks().wall}, {"live", "", march_first}};
  ASSERT_TRUE(commit(batch));
  store->set_retention({});
  EXPECT_TRUE(comes_to_hold({4, 3}));
  put({run_of("live", 4)});
  EXPECT_TRUE(comes_to_hold({3}));

  reopen();
  EXPECT_THAT(value_of(store->load()).jobs, ElementsAre(testing::Field(&StoredJob::name, "recent")));
  EXPECT_FALSE(totals("old").last_run);
  EXPECT_THAT(removed_outputs(), ElementsAre(1, 2, 4));
}

}  // namespace
}  // namespace schedulerd
