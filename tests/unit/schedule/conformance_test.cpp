#include <gtest/gtest.h>

#include <fstream>

#include "common/base/json.hpp"
#include "common/schedule/duration.hpp"
#include "tests/unit/schedule/shorthand.hpp"

namespace schedulerd {
namespace {

void check_duration_vector(const Json& vector) {
  const auto duration = parse_duration(vector["text"].text());
  ASSERT_EQ(!duration, vector["invalid"].flag()) << refusal(duration);
  if (!duration) return;
  EXPECT_EQ(*duration, vector["ms"].integer() * 1ms);
}

void check_cron_vector(const Json& vector) {
  const bool invalid = vector["invalid"].flag();
  const auto schedule = CronSchedule::parse(vector["cron"].text(), *parse_dialect(vector["dialect"].text()),
                                            zone_of(invalid ? "UTC" : vector["zone"].text()));
  ASSERT_EQ(!schedule, invalid) << refusal(schedule);
  if (invalid) return;
  std::vector<std::string> expected;
  for (const Json& time : vector["next"].items()) expected.emplace_back(time.text());
  ASSERT_EQ(due_times(*schedule, vector["from"].text(), 5), expected);

  const Instant from = utc(vector["from"].text());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const Instant due = utc(expected[index]);
    EXPECT_EQ(schedule->count_between(from, due), index + 1);
    EXPECT_EQ(schedule->last_until(due), due);
    EXPECT_EQ(schedule->last_until(due - 1us), index > 0 ? utc(expected[index - 1]) : schedule->last_until(from));
  }
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, EveryVectorPasses) {
  std::ifstream file{SOURCE_DIR "/../shared/vectors/" + GetParam() + ".jsonl"};
  if (!file) GTEST_SKIP() << "the vectors are not beside this checkout";
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    SCOPED_TRACE(line);
    (GetParam() == "durations" ? check_duration_vector : check_cron_vector)(*parse_json(line));
  }
  EXPECT_GT(cases, 0);
}

INSTANTIATE_TEST_SUITE_P(Vectors, Conformance, testing::Values("unix", "spring", "quartz", "dst", "durations"),
                         [](const auto& file) { return file.param; });

}  // namespace
}  // namespace schedulerd
