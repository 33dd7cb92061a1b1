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

Query open_records_by_job(Database& database) {
  return database.query("SELECT * FROM records INDEXED BY by_job WHERE shelf = 0 ORDER BY job");
}

/// A start is not written to the ledger, so that the commit before a launch stays small.
void take_if_last_run(Totals& totals, Record record) {
  if (record.started && (!totals.last_run || totals.last_run->key < record.key)) totals.last_run = std::move(record);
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
    for (Record& record : open_records_of(*database_, job)) take_if_last_run(totals, std::move(record));
    return totals;
  });
}

Result<Totals> Reader::submission_totals(std::string_view owner) { return totals(submissions_ledger(owner)); }

Status Reader::each_totals(const std::function<void(std::string_view, const Totals&)>& visit) {
  return status_of(read_snapshot(*database_, [&] {
    // Both are sorted by job, and either may lack one that the other has.
    Query ledgers = database_->query("SELECT * FROM ledgers WHERE name NOT GLOB '*/' ORDER BY name");
    Query opens = open_records_by_job(*database_);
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
      for (; open && open->job == job; open = next_open()) take_if_last_run(totals, *open);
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
  return status_of(read_snapshot(*database_, [&] {
    std::multimap<std::string, Mark, std::less<>> open_marks;
    for (Query rows = open_records_by_job(*database_); rows.next();) {
      const Record open = read_record(rows);
      if (is_within(open, span)) open_marks.emplace(open.job, Mark{open.outcome, open.started, span_of(open)});
    }
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      Query rows = database_->query(R"sql(
        SELECT outcome, started, due, latest, count FROM records INDEXED BY by_due
        WHERE shelf BETWEEN 3 AND 4 AND job = ?1 AND latest >= ?2
        AND due BETWEEN ?2 - (SELECT longest FROM ledgers WHERE name = ?1) AND ?3)sql",
                                    jobs[job], span.first, span.last);
      for (Mark mark; rows.next(); visit(job, mark)) {
        rows.read(mark.outcome, mark.started, mark.span.first, mark.span.last, mark.count);
      }
      for (auto [open, end] = open_marks.equal_range(jobs[job]); open != end; ++open) visit(job, open->second);
    }
    return true;
  }));
}

}  // namespace schedulerd
