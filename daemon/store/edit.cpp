#include "daemon/store/edit.hpp"

#include "common/job/job.hpp"
#include "common/protocol/output.hpp"
#include "daemon/store/seal.hpp"

namespace schedulerd {

Edit::Edit(Database& database, const RemoveOutput& remove_output)
    : database_(database), remove_output_(remove_output), transaction_(database, Transaction::Kind::write) {}

void Edit::put(const StoredRecord& stored, std::int64_t output_limit) {
  const Record& record = stored.record;
  const std::int64_t counted = is_open(record.outcome) ? 0 : enter_in_ledger(stored, output_limit);
  Query query = database_.query("REPLACE INTO records VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?, ?,?,?,?,?,?)");
  bind_record(query, record);
  query.bind(shelf_of(record), owner_of(record.job), span_of(record).last, counted, stored.progress);
  if (is_open(record.outcome)) query.bind(seal_of(record.job, stored.progress));
  query.next();
}

/// Gives how much of the record's `count` the totals now hold. A closed record may be written again, as a merged one
/// is each time that it grows, so what its last version added is taken back first.
std::int64_t Edit::enter_in_ledger(const StoredRecord& stored, std::int64_t output_limit) {
  const Record& record = stored.record;
  const RowKey key = row_key(record.key);
  const std::string name = ledger_name(record);
  Ledger& account = ledger(name);

  std::int64_t counted = 0;
  if (Query last = database_.query("SELECT shelf, outcome, counted FROM records WHERE key = ? AND shelf >= 3", key);
      last.next()) {
    --account.kept_on(last.get<Shelf>());
    const auto outcome = last.get<std::size_t>();
    last.read(counted);
    account.totals.runs.at(outcome) -= counted;
  }
  const bool is_final = stored.concludes || counted > 0 || was_passed_over(record);
  if (is_final && record.cause != Cause::hook) counted = record.count;
  ++account.kept_on(shelf_of(record));
  account.note(record, counted);
  if (record.output_bytes > 0 && !stored.elsewhere)
    set_output(name, key, output_file_size(record.output_bytes, output_limit));
  return counted;
}

void Edit::drop(RowKey key) { erase(key); }

void Edit::prune(RowKey key) {
  const std::optional<Record> record = erase(key);
  if (!record || record->cause == Cause::hook) return;
  ledger(ledger_name(*record)).note_pruned(due_span_of(*record));
}

std::optional<Record> Edit::erase(RowKey key) {
  remove_output_(run_key(key));
  std::optional<Record> record = record_at(database_, key);
  if (!record) return record;
  database_.run("DELETE FROM records WHERE key = ?", key);
  if (is_open(record->outcome)) return record;
  const std::string name = ledger_name(*record);
  --ledger(name).kept_on(shelf_of(*record));
  if (record->output_bytes > 0) set_output(name, key, 0);
  return record;
}

void Edit::evict_output(std::string_view ledger_name, RowKey key) {
  remove_output_(run_key(key));
  set_output(ledger_name, key, 0);
}

void Edit::set_output(std::string_view ledger_name, RowKey key, std::int64_t bytes) {
  const auto before =
      database_.first<std::int64_t>("SELECT bytes FROM outputs WHERE ledger = ? AND key = ?", ledger_name, key);
  if (bytes > 0) {
    database_.run("REPLACE INTO outputs VALUES(?, ?, ?)", ledger_name, key, bytes);
  } else {
    database_.run("DELETE FROM outputs WHERE ledger = ? AND key = ?", ledger_name, key);
  }
  ledger(ledger_name).output += bytes - before.value_or(0);
  footprint_.output_growth += bytes - before.value_or(0);
}

Ledger& Edit::ledger(std::string_view name) {
  const auto known = footprint_.ledgers.find(name);
  if (known != footprint_.ledgers.end()) return known->second;
  return footprint_.ledgers.emplace(name, load_ledger(database_, name)).first->second;
}

Footprint Edit::commit() {
  for (const auto& [name, account] : footprint_.ledgers) save_ledger(database_, name, account);
  transaction_.commit();
  return std::move(footprint_);
}

}  // namespace schedulerd
