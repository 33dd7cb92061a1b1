#include "daemon/store/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "daemon/store/rows.hpp"

namespace schedulerd {
namespace {

/// If fewer records than this are recent enough, sorting them beats a walk by key, which cannot tell when to stop.
constexpr int few_recent = 2000;

bool few_since(Database& database, Instant since) {
  return !database.first<RowKey>("SELECT key FROM records INDEXED BY by_time WHERE latest >= ? LIMIT 1 OFFSET ?", since,
                                 few_recent);
}

/// The newest keys that match, read by way of `index`; on one shelf, or on all that history shows.
std::vector<RowKey> newest_keys(Database& database, const HistoryQuery& query, std::string_view index,
                                std::optional<Shelf> shelf = {}) {
  constexpr RowKey highest = std::numeric_limits<RowKey>::max();
  std::string sql = fmt::format("SELECT key FROM records {} WHERE key < ?1 AND latest >= ?2", index);
  if (!query.job.empty()) sql += " AND job = ?3";
  if (!query.owner.empty()) sql += " AND owner = ?4 AND owner <> ''";
  if (query.failed) sql += " AND outcome IN (3, 4, 6, 7, 10)";
  if (shelf) sql += " AND shelf = ?5";
  if (!shelf && !query.failed) sql += " AND shelf <> 2";
  sql += " ORDER BY key DESC LIMIT ?6";
  return all_keys(database.query(sql, query.before ? row_key(*query.before) : highest,
                                 query.since.value_or(Instant::min()), query.job, query.owner, shelf,
                                 std::min<std::size_t>(query.limit, highest)));
}

std::vector<RowKey> page_of_keys(Database& database, const HistoryQuery& query) {
  if (query.since && few_since(database, *query.since)) return newest_keys(database, query, "INDEXED BY by_time");
  if (query.job.empty() && query.owner.empty()) {
    return newest_keys(database, query, query.failed ? "INDEXED BY failures" : "NOT INDEXED");
  }
  std::vector shelves{Shelf::failed, Shelf::hook, Shelf::failed_submission};
  if (!query.failed)
    shelves.insert(shelves.end(), {Shelf::open, Shelf::open_submission, Shelf::plain, Shelf::submission});
  std::vector<RowKey> keys;
  for (const Shelf shelf : shelves) {
    const auto more =
        newest_keys(database, query, query.job.empty() ? "INDEXED BY by_owner" : "INDEXED BY by_job", shelf);
    keys.insert(keys.end(), more.begin(), more.end());
  }
  std::sort(keys.begin(), keys.end(), std::greater{});
  keys.resize(std::min(keys.size(), query.limit));
  return keys;
}

}  // namespace

std::vector<Record> read_history(Database& database, const HistoryQuery& query) {
  std::vector<Record> records;
  for (const RowKey key : page_of_keys(database, query)) {
    if (auto record = record_at(database, key)) records.push_back(std::move(*record));
  }
  return records;
}

}  // namespace schedulerd
