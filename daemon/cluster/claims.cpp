#include "daemon/cluster/claims.hpp"

#include "common/engine/codec.hpp"

namespace schedulerd {
namespace {

/// Apart from the claim, which would otherwise take longer to start even when there is no pause to tell.
constexpr const char* pause_statement = R"sql(
INSERT INTO schedulerd_pauses AS old (job, pause)
SELECT * FROM json_to_recordset($1) AS (job text, pause text) ORDER BY job
ON CONFLICT (job) DO UPDATE SET version = old.version + 1, pause = excluded.pause, written = DEFAULT
)sql";

/// Every host locks jobs in the order of their names, and before their runs, so none waits for another in a circle.
constexpr const char* offer_statement = R"sql(
WITH offer AS (
  SELECT * FROM json_to_recordset($3)
  AS (job text, version bigint, base bigint, state text, busy boolean, lock_ms bigint)
), won AS (
  INSERT INTO schedulerd_jobs AS old (name, version, base, writer, node, state, busy, locked_until)
  SELECT job, version, base, $1, $2, state, busy, now() + lock_ms * interval '1 ms'
  FROM offer WHERE state IS NOT NULL ORDER BY job
  ON CONFLICT (name) DO UPDATE SET
    version = excluded.version, base = excluded.base, writer = excluded.writer, node = excluded.node,
    state = excluded.state, busy = excluded.busy, touched = DEFAULT, written = DEFAULT,
    locked_until = CASE WHEN excluded.locked_until IS NOT NULL THEN greatest(old.locked_until, excluded.locked_until) END
  WHERE old.version = excluded.base
  RETURNING name
), told AS (
  INSERT INTO schedulerd_runs AS old (job, due, attempt, node, outcome, record, writer)
  SELECT job, due, attempt, node, outcome, record, $1 FROM json_to_recordset($4)
  AS (job text, due timestamptz, attempt integer, node text, outcome text, record text, tentative boolean)
  WHERE job = ANY (ARRAY(TABLE won)) OR NOT tentative
  ON CONFLICT (job, due, attempt) DO UPDATE SET
    node = excluded.node, outcome = excluded.outcome, record = excluded.record, writer = excluded.writer,
    written = DEFAULT
  WHERE (old.node = excluded.node OR old.job = ANY (ARRAY(TABLE won)))
  AND (excluded.outcome <> 'lost' OR old.outcome IN ('waiting', 'running'))
)
SELECT job, offer.version, job = ANY (ARRAY(TABLE won)), pauses.version, pause
FROM offer LEFT JOIN schedulerd_pauses AS pauses USING (job)
)sql";

Json offer_json(const Offer& offer) {
  Json json = Json::Object{{"job", offer.job}, {"version", offer.version}};
  if (const auto& claim = offer.claim) {
    json.add("base", claim->base).add("state", claim->state).add("busy", claim->busy);
    if (claim->lock) json.add("lock_ms", *claim->lock / 1ms);
  }
  return json;
}

Json run_json(const SharedRecord& shared) {
  const Record& record = shared.record;
  return Json::Object{{"job", record.job},
                      {"due", record.due},
                      {"attempt", record.key.attempt},
                      {"node", record.node},
                      {"outcome", name_of(record.outcome)},
                      {"record", encode_record(shared)},
                      {"tentative", shared.tentative}};
}

}  // namespace

std::vector<Answer> make_offers(Postgres& database, const Member& member, std::span<const Offer> offers) {
  Json::Array jobs;
  Json::Array runs;
  Json::Array pauses;
  for (const Offer& offer : offers) {
    jobs.push_back(offer_json(offer));
    for (const SharedRecord& shared : offer.records) runs.push_back(run_json(shared));
    if (offer.pause) pauses.emplace_back(Json::Object{{"job", offer.job}, {"pause", offer.pause}});
  }
  if (!pauses.empty()) database.run(pause_statement, {Json{std::move(pauses)}.dump()});
  database.send(offer_statement,
                {member.identity, member.name, Json{std::move(jobs)}.dump(), Json{std::move(runs)}.dump()});
  // No answer counts until the last has been read: only then has the statement been committed.
  std::vector<Answer> answers;
  while (PostgresRow row = database.next_row()) {
    answers.push_back({row.text(), row.number(), row.flag(), {row.number(), row.text()}});
  }
  return answers;
}

}  // namespace schedulerd
