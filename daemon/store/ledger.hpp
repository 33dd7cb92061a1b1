#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/store/rows.hpp"

namespace schedulerd {

/// The running account of the closed records of one job, or of all the submissions of one owner. It spares both
/// retention and reports from counting records.
struct Ledger {
  std::int64_t kept = 0;  ///< Those that are neither of the next two. All submissions count here.
  std::int64_t kept_failures = 0;
  std::int64_t kept_hooks = 0;
  std::int64_t output = 0;  ///< Bytes.
  Duration longest{};       ///< No record spans more, which bounds a search by due time.
  Totals totals;

  std::int64_t& kept_on(Shelf shelf);
  /// Takes in a closed record that ends `runs` runs which have not been counted yet.
  void note(const Record& record, std::int64_t runs);
  void note_pruned(Span due);
};

std::string ledger_name(const Record& record);
/// "alice/" or "/", which no job can be called.
std::string submissions_ledger(std::string_view owner);
bool is_submissions_ledger(std::string_view name);

/// The columns after `name`.
Ledger read_ledger(Query& query);
/// Empty if there is none.
Ledger load_ledger(Database& database, std::string_view name);
std::optional<Record> load_last_run(Database& database, std::string_view name);
/// An empty one is removed.
void save_ledger(Database& database, std::string_view name, const Ledger& ledger);

}  // namespace schedulerd
