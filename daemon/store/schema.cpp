#include "daemon/store/schema.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <filesystem>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::int64_t application_id = 0x73636864;  // "schd"

/// A store's `user_version` counts those that it has had. Never edit one that has been released: add another.
/// Times are microseconds since 1970; rows.hpp explains `key`, `shelf` and `latest`, ledger.hpp the ledgers.
constexpr std::array migrations{R"sql(
CREATE TABLE records(
  key INTEGER PRIMARY KEY, job TEXT NOT NULL, cause INT NOT NULL, due INT NOT NULL, last_due INT, count INT NOT NULL,
  started INT, finished INT, outcome INT NOT NULL, exit_code INT, signal INT, reason TEXT NOT NULL, cpu_time INT,
  peak_memory INT, output_bytes INT NOT NULL, node TEXT NOT NULL,
  shelf INT NOT NULL, owner TEXT NOT NULL, latest INT NOT NULL, counted INT NOT NULL, progress TEXT NOT NULL,
  seal INT);
CREATE INDEX by_job ON records(shelf, job, key, latest);
CREATE INDEX by_owner ON records(shelf, owner, key, latest) WHERE owner <> '';
CREATE INDEX by_time ON records(latest);
CREATE INDEX by_due ON records(job, due, latest, started, outcome, count, shelf) WHERE shelf BETWEEN 3 AND 4;
CREATE INDEX failures ON records(key, latest, outcome) WHERE outcome IN (3, 4, 6, 7, 10);
CREATE INDEX expiring ON records(latest) WHERE shelf >= 5;
CREATE INDEX submissions ON records(owner, latest) WHERE shelf >= 6;

CREATE TABLE ledgers(
  name TEXT PRIMARY KEY, kept INT, kept_failures INT, kept_hooks INT, output INT, longest INT,
  succeeded INT, failed INT, timed_out INT, killed INT, launch_failed INT, lost INT, skipped INT, missed INT,
  rejected INT, last_success INT, last_duration INT, last_lateness INT, pruned_from INT, pruned_until INT,
  key INT, job TEXT, cause INT, due INT, last_due INT, count INT, started INT, finished INT, outcome INT,
  exit_code INT, signal INT, reason TEXT, cpu_time INT, peak_memory INT, output_bytes INT, node TEXT) WITHOUT ROWID;
CREATE INDEX by_output ON ledgers(output) WHERE output > 0;
CREATE TABLE outputs(ledger TEXT, key INT, bytes INT NOT NULL, PRIMARY KEY(ledger, key)) WITHOUT ROWID;

CREATE TABLE jobs(name TEXT PRIMARY KEY, state TEXT NOT NULL, vanished INT, seal INT NOT NULL) WITHOUT ROWID;
CREATE INDEX by_vanishing ON jobs(vanished) WHERE vanished IS NOT NULL;
CREATE TABLE engine(id INTEGER PRIMARY KEY, state TEXT NOT NULL, seal INT NOT NULL);
CREATE TABLE sources(name TEXT NOT NULL UNIQUE, seal INT NOT NULL, bytes BLOB NOT NULL);
)sql"};

constexpr auto current_version = static_cast<std::int64_t>(migrations.size());

/// Reading every page of a larger store would hold up the start.
constexpr std::uintmax_t checked_whole_below = std::uintmax_t{8} << 20;

std::optional<std::uintmax_t> size_of_file(const std::string& path) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  return failure ? std::nullopt : std::optional{size};
}

std::int64_t number_from(Database& database, std::string_view sql) {
  return database.first<std::int64_t>(sql).value_or(0);
}

void check_every_page(Database& database) {
  if (database.first<std::string>("PRAGMA quick_check(1)") != "ok") throw SqlError{SQLITE_CORRUPT, "pages are damaged"};
}

/// The root of each table, and the pages that the next writes will touch.
void check_both_ends(Database& database) {
  database.execute(R"sql(
    SELECT min(key) FROM records; SELECT max(key) FROM records; SELECT max(latest) FROM records;
    SELECT min(shelf) FROM records; SELECT max(shelf) FROM records;
    SELECT min(name) FROM ledgers; SELECT max(name) FROM ledgers; SELECT max(ledger) FROM outputs;
    SELECT max(name) FROM jobs; SELECT max(id) FROM engine; SELECT max(name) FROM sources)sql");
}

/// The version of the store at `path`, or 0 if it has yet to be made.
Result<std::int64_t> inspect_store(const std::string& path) {
  const auto size = size_of_file(path);
  const auto log_size = size_of_file(path + "-wal");
  // A store has its first page before it has a log.
  if (size == 0 && log_size) throw SqlError{SQLITE_CORRUPT, "it has been emptied"};
  if (size.value_or(0) == 0) return 0;

  // Exclusive mode keeps the log's index in memory, so that not even the -shm file changes; "unix-none" takes no locks
  // for it, so that an operator's sqlite3 may stay open. Closing removes the log only if it was made just now.
  Database database{path, SQLITE_OPEN_READWRITE, "unix-none"};
  if (log_size) leave_untouched(database);
  database.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -256");

  const std::int64_t id = number_from(database, "PRAGMA application_id");
  const std::int64_t version = number_from(database, "PRAGMA user_version");
  if (id == 0 && version == 0 && number_from(database, "SELECT count(*) FROM sqlite_schema") == 0) return 0;
  if (id != application_id || version < 1) {
    return Error{fmt::format("{} is a database, but not a store of schedulerd", printable(path)),
                 "move it aside, or give another --state-dir"};
  }
  if (version > current_version) {
    return Error{fmt::format("the store {} is from a newer schedulerd: its version is {}, and this one reads up to {}",
                             printable(path), version, current_version),
                 "upgrade schedulerd, or restore a backup of the store that this version made"};
  }
  if (*size < checked_whole_below) check_every_page(database);
  check_both_ends(database);
  return version;
}

void migrate(Database& database, std::int64_t version) {
  Transaction transaction{database, Transaction::Kind::write};
  for (; version < current_version; ++version) database.execute(migrations.at(version));
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, version));
  transaction.commit();
}

}  // namespace

Result<Database> open_for_writing(const std::string& path) {
  try {
    const Result<std::int64_t> version = inspect_store(path);
    if (!version) return version.error();

    Database database{path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
    // The log's index keeps its blocks between runs of the daemon, which can therefore start on a full disk.
    int persist = 1;
    sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
    database.execute(R"sql(
      PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608;
      PRAGMA cache_size = -768; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST)sql");
    if (*version < current_version) migrate(database, *version);
    // Reading opens the log now, while there are descriptors to spare.
    number_from(database, "SELECT count(*) FROM engine");
    return database;
  } catch (const SqlError& error) {
    return store_error(error, "open", path);
  }
}

void leave_untouched(const Database& database) {
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

}  // namespace schedulerd
