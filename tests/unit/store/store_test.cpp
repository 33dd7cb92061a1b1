#include <numeric>

#include "tests/unit/store/store_bed.hpp"

namespace schedulerd {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using Storing = StoreBed;

TEST_F(Storing, ANewStoreIsEmpty) {
  const Stored stored = value_of(store->load());
  EXPECT_THAT(stored.open_records, IsEmpty());
  EXPECT_THAT(stored.jobs, IsEmpty());
  EXPECT_EQ(stored.engine_state, "");
  EXPECT_THAT(value_of(store->load_sources()), IsEmpty());
}

TEST_F(Storing, EveryFieldOfARecordSurvives) {
  Record record = merged(run_of("备份'; --", 7, Outcome::failed, Cause::manual), 3, 1min);
  record.key.attempt = 4;
  record.exit_code = 0;
  record.signal = 9;
  record.reason = "not \xff UTF-8, nor\0 ended"s;
  record.cpu_time = 1500us;
  record.peak_memory = std::int64_t{5} << 32;
  record.output_bytes = 12;
  record.node = "alpha";
  put({record});
  reopen();
  EXPECT_THAT(value_of(reader().attempts(7)), ElementsAre(record));
  EXPECT_EQ(totals(record.job).last_run, record);
}

TEST_F(Storing, TheEngineGetsBackItsOpenRecordsJobsAndState) {
  Batch batch = batch_of({run_of("a", 4, Outcome::waiting, Cause::submit), run_of("a", 1, Outcome::running),
                          run_of("a", 2, Outcome::running, Cause::hook), run_of("a", 3, Outcome::running),
                          run_of("a", 3, Outcome::succeeded)});
  batch.writes.records[0].progress = "\0\xff"s;
  batch.writes.jobs = {{"a", "old"}, {"b", "", march_first}, {"a", "new"}};
  batch.writes.engine_state = "state";
  ASSERT_TRUE(commit(batch));
  ASSERT_TRUE(commit({}));
  reopen();

  const Stored stored = value_of(store->load());
  ASSERT_EQ(stored.open_records.size(), 3);
  EXPECT_EQ(stored.open_records[0].record, run_of("a", 1, Outcome::running));
  EXPECT_EQ(stored.open_records[1].record.key.id, 2);
  EXPECT_EQ(stored.open_records[2].progress, "\0\xff"s);
  EXPECT_THAT(stored.jobs,
              ElementsAre(testing::FieldsAre("a", "new", std::nullopt), testing::FieldsAre("b", "", march_first)));
  EXPECT_EQ(stored.engine_state, "state");
}

TEST_F(Storing, SourcesAreReplacedAndRemovedByName) {
  const std::string large(3 << 20, '\xfe');
  ASSERT_TRUE(commit({.sources = {{"c", "gone"}, {"b", "old"}, {"a", ""}}}));
  ASSERT_TRUE(commit({.sources = {{"b", large}}, .removed_sources = {"c", "unknown"}}));
  reopen();
  EXPECT_TRUE(value_of(store->load_sources()) == (std::vector<StoredSource>{{"a", ""}, {"b", large}}));
}

TEST_F(Storing, CallbacksComeInOrderAndClosingLosesNoBatch) {
  std::vector<RunId> answered;
  std::vector<RunId> expected(500);
  std::iota(expected.begin(), expected.end(), 1);
  for (const RunId id : expected) {
    store->commit(batch_of({run_of("a", id)}), [&, id](const Status& status) { answered.push_back(status ? id : -1); });
  }
  reopen();
  EXPECT_EQ(answered, expected);
  EXPECT_EQ(ids().size(), 500);
}

TEST_F(Storing, DroppedRecordsGoWithTheirOutputAndLeaveNoTrace) {
  put({run_of("a", 1, Outcome::running, Cause::hook)});
  Batch batch =
      batch_of({run_of("a", 1, Outcome::succeeded, Cause::hook), run_of("a", 2, Outcome::succeeded, Cause::hook)});
  batch.writes.dropped = {{1}, {2}};
  ASSERT_TRUE(commit(batch));
  EXPECT_THAT(value_of(reader().attempts(1)), IsEmpty());
  EXPECT_THAT(ids(), IsEmpty());
  EXPECT_THAT(removed_outputs(), ElementsAre(1, 2));
  EXPECT_FALSE(totals("a").pruned);
}

TEST_F(Storing, TheLogLevelsOffUnderSteadyWrites) {
  const std::string megabyte(1 << 20, 'x');
  for (int i = 0; i < 80; ++i) ASSERT_TRUE(commit({.sources = {{std::to_string(i), megabyte}}}));
  EXPECT_TRUE(eventually([&] {
    return commit({.writes = {.engine_state = "x"}, .sources = {{"small", "x"}}}) &&
           std::filesystem::file_size(options.path + "-wal") <= 8 << 20;
  }));
}

}  // namespace
}  // namespace schedulerd
