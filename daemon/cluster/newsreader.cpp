#include "daemon/cluster/newsreader.hpp"

#include "common/engine/codec.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t rows_in_a_piece = 200;
/// The first news of a new host is the fleet's whole history, which the server sorts before it sends any.
constexpr Duration patience_with_backlog = 2min;

/// A bookmark is the last transaction whose rows were read, and those that were still in progress. It is not the
/// snapshot's xmax, since after a crash the server gives out again the numbers that had not reached its disk.
constexpr const char* news_statement = R"sql(
WITH asked AS (
  SELECT * FROM json_to_recordset($4) AS (job text, since timestamptz)
), horizon AS (
  SELECT pg_snapshot_xmax(pg_current_snapshot())
), new_jobs AS (
  SELECT name AS job, writer, written FROM schedulerd_jobs
  WHERE (written > $2 AND written < (TABLE horizon)) OR written = ANY ($3)
  UNION ALL SELECT job, '', written FROM schedulerd_pauses
  WHERE (written > $2 AND written < (TABLE horizon)) OR written = ANY ($3)
), new_runs AS (
  SELECT * FROM schedulerd_runs WHERE (written > $2 AND written < (TABLE horizon)) OR written = ANY ($3)
), last AS (
  SELECT $2 AS written UNION ALL SELECT written FROM new_jobs UNION ALL SELECT written FROM new_runs
  ORDER BY written DESC LIMIT 1
), names AS (
  SELECT job, bool_or(asked_for) AS asked_for FROM (
    SELECT job COLLATE "C", true FROM asked UNION ALL SELECT job, false FROM new_jobs WHERE writer <> $1
  ) AS each_name (job, asked_for) GROUP BY job
), runs AS (
  SELECT job, due, attempt, record FROM new_runs WHERE writer <> $1 OR $5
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
  UNION ALL SELECT 3, NULL, concat((TABLE last), ' ', ARRAY(SELECT pg_snapshot_xip(pg_current_snapshot()))),
                   NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0
) AS news ORDER BY kind, due, job, attempt
)sql";

enum NewsKind : std::uint8_t { job_row = 1, run_row, bookmark_row };

}  // namespace

Newsreader::Newsreader(Postgres& database, const Member& member)
    : database_(database), identity_(member.identity), bookmark_(member.bookmark) {
  constexpr const char* is_past = "SELECT split_part($1, ' ', 1)::xid8 < pg_snapshot_xmax(pg_current_snapshot())";
  if (bookmark_.empty() || !database.run(is_past, {bookmark_}).flag()) bookmark_ = "1 {}";
  // Nothing that this connection writes is worth a sync.
  database.script("LISTEN schedulerd; SET synchronous_commit = off");
}

void Newsreader::ask(std::span<const Enquiry> enquiries) {
  Json::Array asked;
  for (const Enquiry& enquiry : enquiries)
    asked.emplace_back(Json::Object{{"job", enquiry.job}, {"since", enquiry.since}});
  // The first reading has this host's own records too: it may have died before its store had them.
  const std::size_t blank = bookmark_.find(' ');
  database_.send(news_statement, {identity_, bookmark_.substr(0, blank), bookmark_.substr(blank + 1),
                                  Json{std::move(asked)}.dump(), is_first_ ? "t" : "f"});
}

News Newsreader::next_piece() {
  News news;
  while (news.bookmark || news.jobs.size() + news.records.size() < rows_in_a_piece) {
    PostgresRow row = database_.next_row(is_first_ ? patience_with_backlog : Postgres::patience);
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
      is_first_ = false;
    }
  }
  return news;
}

}  // namespace schedulerd
