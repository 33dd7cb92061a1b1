#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/store/database.hpp"
#include "daemon/store/totals.hpp"

namespace schedulerd {

/// A record's `key` column: its run above its attempt, so that new records go at the end of the table.
using RowKey = std::int64_t;
RowKey row_key(RunKey key);
RunKey run_key(RowKey key);

/// Records that are asked for and pruned alike. The index by job starts with the shelf, so open records lie together
/// on a few pages, and starting a thousand jobs does not touch a page of each one's history.
/// The schema and the queries hold these numbers.
enum class Shelf : std::uint8_t {
  open = 0,
  open_submission = 1,
  open_hook = 2,
  plain = 3,
  failed = 4,
  hook = 5,
  submission = 6,
  failed_submission = 7,
};
Shelf shelf_of(const Record& record);

/// Skipped or missed.
bool was_passed_over(const Record& record);

/// From its due time to the `latest` column: its last due time, else its end, its start or its due time.
Span span_of(const Record& record);

/// Whether it may be its job's last run.
bool started_or_failed(const Record& record);

/// The columns from `key` to `node`.
void bind_record(Query& query, const Record& record);
Record read_record(Query& query);

/// For queries that start with `SELECT * FROM records`.
std::vector<Record> all_records(Query query);
std::optional<Record> first_record(Query query);
std::optional<Record> record_at(Database& database, RowKey key);

/// For queries that start with `SELECT key`.
std::vector<RowKey> all_keys(Query query);

}  // namespace schedulerd
