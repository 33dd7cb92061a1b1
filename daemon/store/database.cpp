#include "daemon/store/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>

namespace schedulerd {
namespace {

[[noreturn]] void throw_last_error(sqlite3* connection) {
  const int code = sqlite3_errcode(connection);
  std::string message = sqlite3_errmsg(connection);
  const int cause = sqlite3_system_errno(connection);
  if (cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    message += fmt::format(" ({})", std::generic_category().message(cause));
  }
  throw SqlError{code, message};
}

std::string_view remedy_for(int code) {
  switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return "the store is corrupt: with the daemon stopped, restore it from a backup or salvage it with sqlite3's "
             ".recover; or move it and its -wal file aside to start without history, pauses and added jobs";
    case SQLITE_FULL: return "free some space on its disk";
    case SQLITE_BUSY: return "end the other program that has it locked";
    default: return "check its permissions, and that its disk is healthy, writable and not full";
  }
}

}  // namespace

Error store_error(const SqlError& error, std::string_view action, std::string_view path) {
  return {fmt::format("cannot {} the store {}: {}", action, path, error.what()), std::string{remedy_for(error.code)}};
}

bool Query::next() {
  column_ = 0;
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) throw_last_error(sqlite3_db_handle(statement_.get()));
  return result == SQLITE_ROW;
}

bool Query::at_null() const { return sqlite3_column_type(statement_.get(), column_) == SQLITE_NULL; }

void Query::bind_integer(std::int64_t number) {
  if (sqlite3_bind_int64(statement_.get(), ++parameter_, number) != SQLITE_OK) {
    throw_last_error(sqlite3_db_handle(statement_.get()));
  }
}

void Query::bind_text(std::string_view text) {
  // To SQLite a null pointer is NULL, not an empty text.
  const int result = text.empty() ? sqlite3_bind_text(statement_.get(), ++parameter_, "", 0, SQLITE_STATIC)
                                  : sqlite3_bind_text64(statement_.get(), ++parameter_, text.data(), text.size(),
                                                        SQLITE_TRANSIENT, SQLITE_UTF8);
  if (result != SQLITE_OK) throw_last_error(sqlite3_db_handle(statement_.get()));
}

std::int64_t Query::read_integer() { return sqlite3_column_int64(statement_.get(), column_++); }

std::string_view Query::read_text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column_));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column_++))};
}

void Query::Reset::operator()(sqlite3_stmt* statement) const {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

Database::Database(std::string path, int flags, const char* vfs) : path_(std::move(path)) {
  // Its statistics take one lock, for all threads, on each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path_.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, vfs);
  connection_.reset(connection);
  check(result);
  sqlite3_busy_timeout(connection, 100);
  // Plans must not depend on the values bound, or statements would be prepared anew for each.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
}

void Database::execute(const std::string& script) const {
  check(sqlite3_exec(handle(), script.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int result) const {
  if (result != SQLITE_OK) throw_last_error(handle());
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  auto& kept = statements_[absl::string_view{sql.data(), sql.size()}];
  if (!kept) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v3(handle(), sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT, &statement,
                             nullptr));
    kept.reset(statement);
  }
  return kept.get();
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database_.run(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.handle()) != 0) return;
  sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.run("COMMIT"); }

}  // namespace schedulerd
