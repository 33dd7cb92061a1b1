#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "daemon/store/totals.hpp"

namespace schedulerd {

class Database;

struct HistoryQuery {
  std::string job;               ///< Its full name, or that of submissions; empty for all.
  std::string owner;             ///< Only what belongs to this user named by `access`; empty for everyone's.
  bool failed = false;           ///< Only outcomes that are failures.
  std::optional<Instant> since;  ///< Only what ended then or later; for what has not ended, started or was due.
  std::optional<RunKey> before;  ///< For the next page: the key of the last record of this one.
  std::size_t limit = 20;        ///< The size of the page; a shorter one is the last.
};

/// The little of a record that a picture needs.
struct Mark {
  Outcome outcome = Outcome::waiting;
  std::optional<Instant> started;
  Span span;  ///< From its due time to its end, its last due time or its start, whichever it has.
  std::int64_t count = 1;
};

/// What the record holds about a span of a job's time, hooks and submissions aside.
struct Surroundings {
  std::vector<Record> within;    ///< Those whose `Mark::span` overlaps it, by rising key.
  std::optional<Record> before;  ///< The last that was due before it.
  std::optional<Record> after;   ///< The first that was due after it.
};

/// A connection of its own for questions, to be used by one thread at a time. It sees what has been committed, never
/// waits for the writer, and is cheap to open and to keep. Open hooks are seen by `attempts` alone.
class Reader {
 public:
  /// `path` is that of an open `Store`.
  static Result<Reader> open(const std::string& path);
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  /// Newest first, which is by falling key.
  Result<std::vector<Record>> history(const HistoryQuery& query);
  /// First attempt first; none if the run is unknown or pruned.
  Result<std::vector<Record>> attempts(RunId run);
  /// The attempts of the job, and its merged record, that were due at just that time.
  Result<std::vector<Record>> due_at(std::string_view job, Instant due);
  /// The latest attempt of that name that started or failed, submissions included: the one that `logs` shows.
  Result<std::optional<Record>> latest_attempt(std::string_view job);

  /// All zero for a job that has no record. Submissions count under their owner, not under their names.
  Result<Totals> totals(std::string_view job);
  Result<Totals> submission_totals(std::string_view owner);
  /// `Totals::last_run` for each of `jobs`.
  Result<std::vector<std::optional<Record>>> last_runs(std::span<const std::string_view> jobs);
  /// Visits each job that has a record, in the bytewise order of their names, in one scan.
  Status each_totals(const std::function<void(std::string_view job, const Totals&)>& visit);

  /// Of more than `limit` records within `span`, those due last.
  Result<Surroundings> around(std::string_view job, Span span, std::size_t limit);
  /// Visits what overlaps `span` or is running, hooks and submissions aside. `job` is a position in `jobs`.
  Status each_mark(std::span<const std::string_view> jobs, Span span,
                   const std::function<void(std::size_t job, const Mark&)>& visit);

  /// The bytes of the `StoredSource` of that name.
  Result<std::optional<std::string>> source(std::string_view name);

 private:
  explicit Reader(std::unique_ptr<Database> database);
  std::unique_ptr<Database> database_;
};

}  // namespace schedulerd
