#include "daemon/store/rows.hpp"

#include <algorithm>

namespace schedulerd {
namespace {

constexpr int attempt_bits = 24;
constexpr RowKey most_attempts = (RowKey{1} << attempt_bits) - 1;
constexpr RunId highest_run = (RunId{1} << (63 - attempt_bits)) - 1;

}  // namespace

// A number that a user typed may be anything, and must not wrap around to another run's.
RowKey row_key(RunKey key) {
  return std::clamp<RunId>(key.id, 0, highest_run) << attempt_bits | std::clamp<RowKey>(key.attempt, 0, most_attempts);
}

RunKey run_key(RowKey key) { return {key >> attempt_bits, static_cast<int>(key & most_attempts)}; }

Shelf shelf_of(const Record& record) {
  const bool open = is_open(record.outcome);
  const bool failed = is_failure(record.outcome);
  if (record.cause == Cause::hook) return open ? Shelf::open_hook : Shelf::hook;
  if (record.cause == Cause::submit) {
    if (open) return Shelf::open_submission;
    return failed ? Shelf::failed_submission : Shelf::submission;
  }
  if (open) return Shelf::open;
  return failed ? Shelf::failed : Shelf::plain;
}

bool was_passed_over(const Record& record) {
  return record.outcome == Outcome::skipped || record.outcome == Outcome::missed;
}

Span span_of(const Record& record) {
  // A due time that did not run has no end of its own, whenever that was noticed.
  if (was_passed_over(record) || record.last_due) return due_span_of(record);
  return {record.due, record.finished.value_or(record.started.value_or(record.due))};
}

bool started_or_failed(const Record& record) { return record.started || is_failure(record.outcome); }

void bind_record(Query& query, const Record& record) {
  query.bind(row_key(record.key), record.job, record.cause, record.due, record.last_due, record.count, record.started,
             record.finished, record.outcome, record.exit_code, record.signal, record.reason, record.cpu_time,
             record.peak_memory, record.output_bytes, record.node);
}

Record read_record(Query& query) {
  Record record{.key = run_key(query.get<RowKey>())};
  query.read(record.job, record.cause, record.due, record.last_due, record.count, record.started, record.finished,
             record.outcome, record.exit_code, record.signal, record.reason, record.cpu_time, record.peak_memory,
             record.output_bytes, record.node);
  return record;
}

std::vector<Record> all_records(Query query) {
  std::vector<Record> records;
  while (query.next()) records.push_back(read_record(query));
  return records;
}

std::optional<Record> first_record(Query query) {
  if (!query.next()) return std::nullopt;
  return read_record(query);
}

std::optional<Record> record_at(Database& database, RowKey key) {
  return first_record(database.query("SELECT * FROM records WHERE key = ?", key));
}

std::vector<RowKey> all_keys(Query query) {
  std::vector<RowKey> keys;
  while (query.next()) keys.push_back(query.get<RowKey>());
  return keys;
}

}  // namespace schedulerd
