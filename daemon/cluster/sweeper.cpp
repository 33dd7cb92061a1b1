#include "daemon/cluster/sweeper.hpp"

#include <algorithm>

#include "common/base/json.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_jobs_at_once = 200;
constexpr Duration between_searches = 10min;

/// One host at a time, or two could each wait for a row that the other has deleted. What is a few seconds old stays
/// for the hosts that have yet to read it.
constexpr const char* prune_statement = R"sql(
DELETE FROM schedulerd_runs AS run USING (
  SELECT name, (SELECT due FROM schedulerd_runs WHERE job = name ORDER BY due DESC OFFSET $2 LIMIT 1) AS surplus
  FROM json_array_elements_text($1) AS name WHERE (SELECT pg_try_advisory_xact_lock(hashtext('schedulerd pruning')))
  OFFSET 0
) AS job
WHERE run.job = job.name AND run.due <= least(job.surplus, now() - interval '10 s') AND job.surplus IS NOT NULL
AND outcome NOT IN ('waiting', 'running')
)sql";

constexpr const char* forget_statement = R"sql(
WITH vanished AS (
  SELECT name FROM schedulerd_jobs WHERE touched < now() - $1::bigint * interval '1 s'
  EXCEPT SELECT split_part(unnest(string_to_array(definitions, E'\n')), ' ', 1)
  FROM (SELECT DISTINCT ON (digest) definitions FROM schedulerd_nodes) AS node
  LIMIT 200
), jobs AS (DELETE FROM schedulerd_jobs WHERE name = ANY (ARRAY(TABLE vanished))
), pauses AS (DELETE FROM schedulerd_pauses WHERE job = ANY (ARRAY(TABLE vanished))
), runs AS (DELETE FROM schedulerd_runs WHERE job = ANY (ARRAY(TABLE vanished)))
DELETE FROM schedulerd_nodes WHERE seen < now() - greatest($1::bigint, 60) * interval '1 s'
)sql";

}  // namespace

void Sweeper::count(std::span<const Offer> offers, std::int64_t runs_per_job) {
  for (const Offer& offer : offers) {
    if (offer.records.empty()) continue;
    std::int64_t& allowance = allowances_[offer.job];
    allowance -= std::ssize(offer.records);
    if (allowance >= 0) continue;
    allowance = runs_per_job / 5;
    due_.insert(offer.job);
  }
}

Sweeper::Work Sweeper::take_work(std::int64_t runs_per_job, Duration keep, Uptime now) {
  Work work{runs_per_job};
  // Onwards from the last, so that each job has its turn.
  for (auto job = due_.upper_bound(last_pruned_); job != due_.end() && work.jobs.size() < most_jobs_at_once;) {
    work.jobs.push_back(std::move(due_.extract(job++).value()));
  }
  last_pruned_ = work.jobs.size() < most_jobs_at_once ? "" : work.jobs.back();
  if (last_search_ && now - *last_search_ < std::min(between_searches, keep)) return work;
  last_search_ = now;
  work.keep = keep;
  return work;
}

void Sweeper::sweep(Postgres& database, const Work& work) {
  if (!work.jobs.empty()) {
    const Json jobs = Json::Array{work.jobs.begin(), work.jobs.end()};
    database.run(prune_statement, {jobs.dump(), std::to_string(work.runs_per_job)});
  }
  if (work.keep) database.run(forget_statement, {std::to_string(*work.keep / 1s)});
}

}  // namespace schedulerd
