#include "daemon/store/sources.hpp"

#include <sqlite3.h>

#include <memory>

namespace schedulerd {
namespace {

using Blob = std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)>;

Blob open_source(const Database& database, std::int64_t row, bool writable) {
  sqlite3_blob* blob = nullptr;
  database.check(sqlite3_blob_open(database.handle(), "main", "sources", "bytes", row, writable ? 1 : 0, &blob));
  return {blob, &sqlite3_blob_close};
}

std::string source_bytes(const Database& database, std::int64_t row) {
  const Blob blob = open_source(database, row, false);
  std::string bytes(sqlite3_blob_bytes(blob.get()), '\0');
  database.check(sqlite3_blob_read(blob.get(), bytes.data(), static_cast<int>(bytes.size()), 0));
  return bytes;
}

}  // namespace

void save_source(Database& database, std::string_view name, const std::optional<std::string>& bytes) {
  database.run("DELETE FROM sources WHERE name = ?", name);
  if (!bytes) return;
  database.run("INSERT INTO sources VALUES(?, zeroblob(?))", name, bytes->size());
  const Blob blob = open_source(database, sqlite3_last_insert_rowid(database.handle()), true);
  database.check(sqlite3_blob_write(blob.get(), bytes->data(), static_cast<int>(bytes->size()), 0));
}

std::optional<std::string> read_source(Database& database, std::string_view name) {
  const auto row = database.first<std::int64_t>("SELECT rowid FROM sources WHERE name = ?", name);
  if (!row) return std::nullopt;
  return source_bytes(database, *row);
}

std::vector<StoredSource> read_sources(Database& database) {
  std::vector<StoredSource> sources;
  for (Query rows = database.query("SELECT name, rowid FROM sources ORDER BY name"); rows.next();) {
    sources.push_back({rows.get<std::string>(), source_bytes(database, rows.get<std::int64_t>())});
  }
  return sources;
}

}  // namespace schedulerd
