#include "daemon/store/reader.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <limits>
#include <map>

#include "daemon/store/history.hpp"
#include "daemon/store/ledger.hpp"
#include "daemon/store/sources.hpp"

namespace schedulerd {
namespace {

std::vector<Record> open_records_of(Database& database, std::string_view job) {
  return all_records(database.query("SELECT * FROM records INDEXED BY by_job WHERE shelf = 0 AND job = ?", job));
}

/// Those of `jobs`, which is not empty, and of the jobs whose names lie between.
std::multimap<std::string, Record, std::less<>> open_records_among(Database& database,
                                                                   std::span<const std::string_view> jobs) {
  std::multimap<std::string, Record, std::less<>> records;
  for (Query rows = database.query("SELECT * FROM records INDEXED BY by_job WHERE shelf = 0 AND job BETWEEN ? AND ?",
                                   std::ranges::min(jobs), std::ranges::max(jobs));
       rows.next();) {
    const Record record = read_record(rows);
    records.emplace(record.job, record);
  }
  return records;
}

/// A start is not written to the ledger, so that the commit before a launch stays small.
void take_if_later(std::optional<Record>& last_run, const Record& open) {
  if (open.started && (!last_run || last_run->key < open.key)) last_run = open;
}

bool is_within(const Record& open, Span span) {
  return open.due <= span.last && (open.outcome == Outcome::running || span_of(open).last >= span.first);
}

Surroundings closed_around(Database& database, std::string_view job, Span span, std::size_t limit) {
  const std::string select = "SELECT * FROM records INDEXED BY by_due WHERE shelf BETWEEN 3 AND 4 AND job = ? AND ";
  const Instant earliest = span.first - load_ledger(database, job).longest;
  return {
      all_records(database.query(select + "due BETWEEN ? AND ? AND latest >= ? ORDER BY due DESC LIMIT ?", job,
                                 earliest, span.last, span.first, limit)),
      first_record(database.query(select + "due < ? ORDER BY due DESC, latest DESC LIMIT 1", job, span.first)),
      first_record(database.query(select + "due > ? ORDER BY due LIMIT 1", job, span.last)),
  };
}

Status status_of(const Result<bool>& result) { return result ? Status{} : Status{result.error()}; }

}  // namespace

Result<Reader> Reader::open(const std::string& path) {
  try {
    auto database = std::make_unique<Database>(path, SQLITE_OPEN_READONLY);
    database->execute("PRAGMA cache_size = -128; PRAGMA temp_store = MEMORY");
    return Reader{std::move(database)};
  } catch (const SqlError& error) {
    return store_error(error, "read", path);
  }
}

Reader::Reader(std::unique_ptr<Database> database) : database_(std::move(database)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

Result<std::vector<Record>> Reader::history(const HistoryQuery& query) {
  return read_snapshot(*database_, [&] { return read_history(*database_, query); });
}

Result<std::optional<std::string>> Reader::source(std::string_view name) {
  return read_snapshot(*database_, [&] { return read_source(*database_, name); });
}

Result<std::vector<Record>> Reader::attempts(RunId run) {
  return read_snapshot(*database_, [&] {
    return all_records(database_->query("SELECT * FROM records WHERE key BETWEEN ? AND ? ORDER BY key",
                                        row_key({run, 0}), row_key({run, std::numeric_limits<int>::max()})));
  });
}

Result<std::vector<Record>> Reader::due_at(std::string_view job, Instant due) {
  return read_snapshot(*database_, [&] {
    return all_records(database_->query(R"sql(
      SELECT * FROM records INDEXED BY by_due WHERE shelf BETWEEN 3 AND 4 AND job = ?1 AND due = ?2
      UNION ALL SELECT * FROM records INDEXED BY by_job WHERE shelf = 0 AND job = ?1 AND due = ?2)sql",
                                        job, due));
  });
}

Result<std::optional<Record>> Reader::latest_attempt(std::string_view job) {
  return read_snapshot(*database_, [&] {
    std::optional<Record> latest;
    for (const Shelf shelf : {Shelf::open, Shelf::plain, Shelf::failed, Shelf::open_submission, Shelf::submission,
                              Shelf::failed_submission}) {
      // A running attempt has no start until the runner has reported it.
      auto record = first_record(database_->query(R"sql(
        SELECT * FROM records INDEXED BY by_job WHERE shelf = ? AND job = ? AND key > ?
        AND (started IS NOT NULL OR outcome IN (1, 3, 4, 6, 7, 10)) ORDER BY key DESC LIMIT 1)sql",
                                                  shelf, job, latest ? row_key(latest->key) : 0));
      if (record) latest = std::move(record);
    }
    return latest;
  });
}

Result<Totals> Reader::totals(std::string_view job) {
  return read_snapshot(*database_, [&] {
    Totals totals = load_ledger(*database_, job).totals;
    for (const Record& open : open_records_of(*database_, job)) take_if_later(totals.last_run, open);
    return totals;
  });
}

Result<std::vector<std::optional<Record>>> Reader::last_runs(std::span<const std::string_view> jobs) {
  return read_snapshot(*database_, [&] {
    std::vector<std::optional<Record>> runs;
    if (jobs.empty()) return runs;
    runs.reserve(jobs.size());
    const auto opens = open_records_among(*database_, jobs);
    for (const std::string_view job : jobs) {
      std::optional<Record>& last = runs.emplace_back(load_last_run(*database_, job));
      for (auto [open, end] = opens.equal_range(job); open != end; ++open) take_if_later(last, open->second);
    }
    return runs;
  });
}

Result<Totals> Reader::submission_totals(std::string_view owner) { return totals(submissions_ledger(owner)); }

Status Reader::each_totals(const std::function<void(std::string_view, const Totals&)>& visit) {
  return status_of(read_snapshot(*database_, [&] {
    // Both are sorted by job, and either may lack one that the other has.
    Query ledgers = database_->query("SELECT * FROM ledgers WHERE name NOT GLOB '*/' ORDER BY name");
    Query opens = database_->query("SELECT * FROM records INDEXED BY by_job WHERE shelf = 0 ORDER BY job");
    const auto next_name = [&] { return ledgers.next() ? std::optional{ledgers.get<std::string>()} : std::nullopt; };
    const auto next_open = [&] { return opens.next() ? std::optional{read_record(opens)} : std::nullopt; };
    std::optional<std::string> name = next_name();
    std::optional<Record> open = next_open();
    while (name || open) {
      const std::string job = name && (!open || *name <= open->job) ? *name : open->job;
      Totals totals;
      if (name == job) {
        totals = read_ledger(ledgers).totals;
        name = next_name();
      }
      for (; open && open->job == job; open = next_open()) take_if_later(totals.last_run, *open);
      visit(job, totals);
    }
    return true;
  }));
}

Result<Surroundings> Reader::around(std::string_view job, Span span, std::size_t limit) {
  return read_snapshot(*database_, [&] {
    Surroundings found = closed_around(*database_, job, span, limit);
    for (const Record& open : open_records_of(*database_, job)) {
      if (is_within(open, span)) found.within.push_back(open);
      if (open.due < span.first && (!found.before || open.due >= found.before->due)) found.before = open;
      if (open.due > span.last && (!found.after || open.due < found.after->due)) found.after = open;
    }
    std::sort(found.within.begin(), found.within.end(), [](const Record& a, const Record& b) { return a.key < b.key; });
    return found;
  });
}

Status Reader::each_mark(std::span<const std::string_view> jobs, Span span,
                         const std::function<void(std::size_t, const Mark&)>& visit) {
  if (jobs.empty()) return {};
  return status_of(read_snapshot(*database_, [&] {
    const auto opens = open_records_among(*database_, jobs);
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      Query rows = database_->query(R"sql(
        SELECT outcome, started, due, latest, count FROM records INDEXED BY by_due
        WHERE shelf BETWEEN 3 AND 4 AND job = ?1 AND latest >= ?2
        AND due BETWEEN ?2 - (SELECT longest FROM ledgers WHERE name = ?1) AND ?3)sql",
                                    jobs[job], span.first, span.last);
      for (Mark mark; rows.next(); visit(job, mark)) {
        rows.read(mark.outcome, mark.started, mark.span.first, mark.span.last, mark.count);
      }
      for (auto [found, end] = opens.equal_range(jobs[job]); found != end; ++found) {
        const Record& open = found->second;
        if (is_within(open, span)) visit(job, {open.outcome, open.started, span_of(open)});
      }
    }
    return true;
  }));
}

}  // namespace schedulerd
