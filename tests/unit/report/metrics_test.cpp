#include "daemon/report/metrics.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "tests/unit/report/report_bed.hpp"

namespace schedulerd {
namespace {

using Measuring = StoreBed;

TEST_F(Measuring, OnlyTheGivenJobsAppearWithTheirNamesEscaped) {
  const std::string odd = R"(b"\)";
  put({run_of(odd, 1), merged(run_of(odd, 2, Outcome::missed), 3, 1min), run_of("alice/secret", 3),
       run_of("task", 4, Outcome::failed, Cause::submit)});
  Readings readings{.pools = {{"db", {}, 1, 7}}, .problems = {{"failing", 2}}};
  for (const std::string& name : {std::string{"z"}, odd, std::string{"a"}}) {
    readings.jobs.push_back(Scheduled{cron_job(name, "0 * * * *"), march_first}.view);
  }
  Reader records = reader();
  const std::string text = absl::StrJoin(value_of(render_metrics(records, readings)), "");

  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  EXPECT_THAT(lines, testing::IsSupersetOf({
                         R"(# TYPE schedulerd_job_runs_total counter)",
                         R"(schedulerd_job_runs_total{scheduled_job="a",outcome="failed"} 0)",
                         R"(schedulerd_job_runs_total{scheduled_job="b\"\\",outcome="succeeded"} 1)",
                         R"(schedulerd_job_runs_total{scheduled_job="b\"\\",outcome="missed"} 3)",
                         R"(schedulerd_job_last_success_timestamp_seconds{scheduled_job="b\"\\"} 1614556872)",
                         R"(schedulerd_job_last_duration_seconds{scheduled_job="b\"\\"} 10)",
                         R"(schedulerd_job_last_lateness_seconds{scheduled_job="b\"\\"} 2)",
                         R"(schedulerd_job_next_due_timestamp_seconds{scheduled_job="z"} 1614560400)",
                         R"(schedulerd_job_state{scheduled_job="z",state="scheduled"} 1)",
                         R"(schedulerd_submissions_total{outcome="failed"} 1)",
                         R"(schedulerd_pool_waiting{pool="db"} 7)",
                         R"(schedulerd_problems{kind="failing"} 2)",
                         R"(schedulerd_problems{kind="stuck"} 0)",
                     }));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("secret")));
}

}  // namespace
}  // namespace schedulerd
