#include "daemon/cluster/tables.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace schedulerd {
namespace {

/// `schedulerd_version` counts those that the tables have had. Never edit one that has been released: add another.
/// `written` is the transaction that last wrote a row, by which a host finds what it has not seen.
constexpr std::array table_migrations{R"sql(
CREATE TABLE schedulerd_version (version bigint NOT NULL);
INSERT INTO schedulerd_version VALUES (0);

CREATE TABLE schedulerd_nodes (
  identity text PRIMARY KEY, name text NOT NULL, version text NOT NULL, seen timestamptz NOT NULL,
  takes_part boolean NOT NULL, ahead_us bigint NOT NULL,
  digest text NOT NULL DEFAULT '', definitions text NOT NULL DEFAULT '');

CREATE TABLE schedulerd_jobs (
  name text COLLATE "C" PRIMARY KEY, version bigint NOT NULL, base bigint NOT NULL, writer text NOT NULL,
  node text NOT NULL, state text NOT NULL, busy boolean NOT NULL, locked_until timestamptz,
  touched timestamptz NOT NULL DEFAULT now(), written xid8 NOT NULL DEFAULT pg_current_xact_id());
CREATE INDEX ON schedulerd_jobs (written);
CREATE INDEX ON schedulerd_jobs (writer) WHERE busy;

CREATE TABLE schedulerd_pauses (
  job text COLLATE "C" PRIMARY KEY, version bigint NOT NULL DEFAULT 1, pause text NOT NULL,
  written xid8 NOT NULL DEFAULT pg_current_xact_id());
CREATE INDEX ON schedulerd_pauses (written);

CREATE TABLE schedulerd_runs (
  job text COLLATE "C", due timestamptz, attempt integer, node text NOT NULL, outcome text NOT NULL,
  record text NOT NULL, writer text NOT NULL, written xid8 NOT NULL DEFAULT pg_current_xact_id(),
  PRIMARY KEY (job, due, attempt));
CREATE INDEX ON schedulerd_runs (written);
CREATE INDEX ON schedulerd_runs (job) WHERE outcome IN ('waiting', 'running');
)sql"};

constexpr auto tables_version = static_cast<std::int64_t>(table_migrations.size());

/// The first four keep a host that is frozen or cut off from holding a lock for long. The planner cannot know that few
/// rows are new, and a claim must be on disk.
constexpr const char* session_settings = R"sql(
SET idle_in_transaction_session_timeout = '2s'; SET lock_timeout = '3s';
SET tcp_keepalives_idle = 5; SET tcp_user_timeout = '6s';
SET enable_seqscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
)sql";

std::int64_t version_of_tables(Postgres& database) {
  // Not to_regclass, whose cache may be older than the lock that was waited for.
  constexpr const char* exists =
      "SELECT FROM pg_class WHERE relname = 'schedulerd_version' AND pg_table_is_visible(oid)";
  const std::int64_t version = database.run(exists) ? database.run("TABLE schedulerd_version").number() : 0;
  if (version <= tables_version) return version;
  throw std::runtime_error{fmt::format("its tables have version {}, and this schedulerd knows up to {}; upgrade it",
                                       version, tables_version)};
}

}  // namespace

void open_cluster_database(Postgres& database, const std::string& connection_string) {
  database.open(connection_string);
  database.script(session_settings);
  if (version_of_tables(database) == tables_version) return;
  database.script("BEGIN; SELECT pg_advisory_xact_lock(hashtext('schedulerd tables'))");
  for (std::int64_t version = version_of_tables(database); version < tables_version; ++version) {
    database.script(table_migrations.at(version));
  }
  database.script(fmt::format("UPDATE schedulerd_version SET version = {}; COMMIT", tables_version));
}

void announce(Postgres& database, std::string_view payload) {
  database.run("SELECT pg_notify('schedulerd', $1)", {std::string{payload}});
}

}  // namespace schedulerd
