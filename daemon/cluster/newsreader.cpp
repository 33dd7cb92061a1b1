#include "daemon/cluster/newsreader.hpp"

#include "common/engine/codec.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t rows_in_a_piece = 200;
/// The first news of a new host is the fleet's whole history, which the server sorts before it sends any.
constexpr Duration patience_with_backlog = 2min;

/// A bookmark is a snapshot: the transactions that it did not see are those from its xmax on, and those in its xip.
constexpr const char* news_statement = R"sql(
WITH asked AS (
  SELECT * FROM json_to_recordset($3) AS (job text, since timestamptz)
), unseen AS (
  SELECT ARRAY(SELECT pg_snapshot_xip($2)) AS xip
), names AS (
  SELECT job, bool_or(asked_for) AS asked_for FROM (
    SELECT job COLLATE "C", true FROM asked
    UNION ALL SELECT name, false FROM schedulerd_jobs
      WHERE (written >= pg_snapshot_xmax($2) OR written = ANY ((TABLE unseen)::xid8[])) AND writer <> $1
    UNION ALL SELECT job, false FROM schedulerd_pauses
      WHERE written >= pg_snapshot_xmax($2) OR written = ANY ((TABLE unseen)::xid8[])
  ) AS each_name (job, asked_for) GROUP BY job
), runs AS (
  SELECT job, due, attempt, record FROM schedulerd_runs
    WHERE (written >= pg_snapshot_xmax($2) OR written = ANY ((TABLE unseen)::xid8[])) AND writer <> $1
  UNION SELECT run.* FROM asked, LATERAL (
    SELECT job, due, attempt, record FROM schedulerd_runs WHERE job = asked.job AND outcome IN ('waiting', 'running')
    UNION ALL SELECT job, due, attempt, record FROM schedulerd_runs WHERE job = asked.job AND due >= asked.since
  ) AS run
)
SELECT kind, job, text, version, writer, node, busy, pause_version, pause, asked_for FROM (
  SELECT 1 AS kind, job, state AS text, jobs.version, writer, node, busy, pauses.version AS pause_version, pause,
         asked_for, NULL::timestamptz AS due, 0 AS attempt
  FROM names LEFT JOIN LATERAL (SELECT * FROM schedulerd_jobs WHERE name = job OFFSET 0) AS jobs ON true
  LEFT JOIN LATERAL (SELECT version, pause FROM schedulerd_pauses WHERE job = names.job OFFSET 0) AS pauses ON true
  UNION ALL SELECT 2, job, record, NULL, NULL, NULL, NULL, NULL, NULL, NULL, due, attempt FROM runs
  UNION ALL SELECT 3, NULL, pg_current_snapshot()::text, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0
) AS news ORDER BY kind, due, job, attempt
)sql";

enum NewsKind : std::uint8_t { job_row = 1, run_row, bookmark_row };

}  // namespace

Newsreader::Newsreader(Postgres& database, const Member& member)
    : database_(database), identity_(member.identity), bookmark_(member.bookmark), patience_(patience_with_backlog) {
  constexpr const char* is_past = "SELECT pg_snapshot_xmax($1) <= pg_snapshot_xmax(pg_current_snapshot())";
  if (bookmark_.empty() || !database.run(is_past, {bookmark_}).flag()) bookmark_ = "1:1:";
  // Nothing that this connection writes is worth a sync.
  database.script("LISTEN schedulerd; SET synchronous_commit = off");
}

void Newsreader::ask(std::span<const Enquiry> enquiries) {
  Json::Array asked;
  for (const Enquiry& enquiry : enquiries)
    asked.emplace_back(Json::Object{{"job", enquiry.job}, {"since", enquiry.since}});
  database_.send(news_statement, {identity_, bookmark_, Json{std::move(asked)}.dump()});
}

News Newsreader::next_piece() {
  News news;
  while (news.bookmark || news.jobs.size() + news.records.size() < rows_in_a_piece) {
    PostgresRow row = database_.next_row(patience_);
    if (!row) break;
    const std::int64_t kind = row.number();
    std::string job = row.text();
    std::string text = row.text();
    if (kind == run_row) {
      news.records.push_back(decode_record(job, text));
      news.records.back().record.key.id = 0;
    } else if (kind == job_row) {
      news.jobs.push_back({std::move(job), row.number(), row.text(), row.text(), std::move(text), row.flag(),
                           SharedPause{row.number(), row.text()}, row.flag()});
    } else {
      news.bookmark = bookmark_ = std::move(text);
      patience_ = Postgres::patience;
    }
  }
  return news;
}

}  // namespace schedulerd
