#include "common/config/catalog.hpp"
#include "common/job/fields.hpp"
#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  const Catalog catalog{[](const std::string&) { return std::optional<std::string>{}; }};
  const Plan plan = catalog.plan_add({.text = std::string{input}, .file = "jobs.json", .now = fuzz_now});
  require(!plan.refused || has_errors(plan.problems), "a refusal has a reason");
  for (const Problem& problem : plan.problems) require_readable(problem.error().message);
  for (const Job& job : plan.changes.added) {
    require(*thaw(freeze(job)) == job, "a job survives being stored");
    const Result<Job> again = read_job(to_json(job), {.source = job.profile().source, .first_seen = fuzz_now});
    require(again && *again == job, "a job survives being exported");
  }
}
