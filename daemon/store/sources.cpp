#include "daemon/store/sources.hpp"

#include <sqlite3.h>

#include <memory>

#include "daemon/store/seal.hpp"

namespace schedulerd {
namespace {

using Blob = std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)>;

Blob open_source(const Database& database, std::int64_t row, bool writable) {
  sqlite3_blob* blob = nullptr;
  database.check(sqlite3_blob_open(database.handle(), "main", "sources", "bytes", row, writable ? 1 : 0, &blob));
  return {blob, &sqlite3_blob_close};
}

/// For a query that gives `name, rowid, seal`.
StoredSource source_at(const Database& database, Query& row) {
  auto name = row.get<std::string>();
  const Blob blob = open_source(database, row.get<std::int64_t>(), false);
  std::string bytes(sqlite3_blob_bytes(blob.get()), '\0');
  database.check(sqlite3_blob_read(blob.get(), bytes.data(), static_cast<int>(bytes.size()), 0));
  check_seal(name, bytes, row.get<std::int64_t>());
  return {std::move(name), std::move(bytes)};
}

}  // namespace

void save_source(Database& database, std::string_view name, const std::optional<std::string>& bytes) {
  database.run("DELETE FROM sources WHERE name = ?", name);
  if (!bytes) return;
  database.run("INSERT INTO sources VALUES(?, ?, zeroblob(?))", name, seal_of(name, *bytes), bytes->size());
  const Blob blob = open_source(database, sqlite3_last_insert_rowid(database.handle()), true);
  database.check(sqlite3_blob_write(blob.get(), bytes->data(), static_cast<int>(bytes->size()), 0));
}

std::optional<std::string> read_source(Database& database, std::string_view name) {
  Query row = database.query("SELECT name, rowid, seal FROM sources WHERE name = ?", name);
  if (!row.next()) return std::nullopt;
  return source_at(database, row).bytes;
}

std::vector<StoredSource> read_sources(Database& database) {
  std::vector<StoredSource> sources;
  for (Query rows = database.query("SELECT name, rowid, seal FROM sources ORDER BY name"); rows.next();) {
    sources.push_back(source_at(database, rows));
  }
  return sources;
}

}  // namespace schedulerd
