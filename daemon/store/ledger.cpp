#include "daemon/store/ledger.hpp"

#include <algorithm>
#include <span>

#include "common/job/job.hpp"

namespace schedulerd {
namespace {

constexpr auto first_final_outcome = static_cast<std::size_t>(Outcome::succeeded);

bool is_blank(const Ledger& ledger) {
  return ledger.kept == 0 && ledger.kept_failures == 0 && ledger.kept_hooks == 0 && !ledger.totals.pruned &&
         !ledger.totals.last_run && ledger.totals.runs == Totals{}.runs;
}

}  // namespace

std::int64_t& Ledger::kept_on(Shelf shelf) {
  if (shelf == Shelf::hook) return kept_hooks;
  return shelf == Shelf::failed ? kept_failures : kept;
}

void Ledger::note(const Record& record, std::int64_t runs) {
  if (record.cause == Cause::hook) return;
  totals.runs.at(static_cast<std::size_t>(record.outcome)) += runs;
  if (record.cause == Cause::submit) return;

  const Span span = span_of(record);
  longest = std::max(longest, span.last - span.first);
  if (record.outcome == Outcome::succeeded) totals.last_success = span.last;
  if (!started_or_failed(record) || (totals.last_run && record.key < totals.last_run->key)) return;
  totals.last_run = record;
  if (!record.started) return;
  if (record.finished) totals.last_duration = std::max(*record.finished - *record.started, Duration{});
  if (record.key.attempt == 1) totals.last_lateness = std::max(*record.started - record.due, Duration{});
}

void Ledger::note_pruned(Span due) { totals.pruned = totals.pruned.value_or(due).joined(due); }

std::string ledger_name(const Record& record) {
  return record.cause == Cause::submit ? submissions_ledger(owner_of(record.job)) : record.job;
}

std::string submissions_ledger(std::string_view owner) { return std::string{owner} + '/'; }

bool is_submissions_ledger(std::string_view name) { return name.ends_with('/'); }

Ledger read_ledger(Query& query) {
  Ledger ledger;
  Totals& totals = ledger.totals;
  query.read(ledger.kept, ledger.kept_failures, ledger.kept_hooks, ledger.output, ledger.longest);
  for (std::int64_t& runs : std::span{totals.runs}.subspan(first_final_outcome)) query.read(runs);
  std::optional<Instant> pruned_from;
  std::optional<Instant> pruned_until;
  query.read(totals.last_success, totals.last_duration, totals.last_lateness, pruned_from, pruned_until);
  if (pruned_from && pruned_until) totals.pruned = Span{*pruned_from, *pruned_until};
  if (!query.at_null()) totals.last_run = read_record(query);
  return ledger;
}

Ledger load_ledger(Database& database, std::string_view name) {
  Query query = database.query("SELECT * FROM ledgers WHERE name = ?", name);
  if (!query.next()) return {};
  query.get<std::string_view>();
  return read_ledger(query);
}

std::optional<Record> load_last_run(Database& database, std::string_view name) {
  return first_record(database.query(R"sql(
    SELECT key, job, cause, due, last_due, count, started, finished, outcome, exit_code, signal, reason, cpu_time,
    peak_memory, output_bytes, node FROM ledgers WHERE name = ? AND key IS NOT NULL)sql",
                                     name));
}

void save_ledger(Database& database, std::string_view name, const Ledger& ledger) {
  if (is_blank(ledger)) return database.run("DELETE FROM ledgers WHERE name = ?", name);
  const Totals& totals = ledger.totals;
  Query query = database.query(
      "REPLACE INTO ledgers VALUES(?,?,?,?,?,?, ?,?,?,?,?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", name,
      ledger.kept, ledger.kept_failures, ledger.kept_hooks, ledger.output, ledger.longest);
  for (const std::int64_t runs : std::span{totals.runs}.subspan(first_final_outcome)) query.bind(runs);
  query.bind(totals.last_success, totals.last_duration, totals.last_lateness,
             totals.pruned ? std::optional{totals.pruned->first} : std::nullopt,
             totals.pruned ? std::optional{totals.pruned->last} : std::nullopt);
  if (totals.last_run) bind_record(query, *totals.last_run);
  query.next();
}

}  // namespace schedulerd
