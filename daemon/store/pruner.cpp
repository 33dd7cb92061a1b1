#include "daemon/store/pruner.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "common/job/job.hpp"

namespace schedulerd {
namespace {

constexpr int ledgers_per_step = 256;

std::optional<Instant> sooner_of(std::optional<Instant> one, std::optional<Instant> other) {
  if (one && other) return std::min(*one, *other);
  return one ? one : other;
}

}  // namespace

Pruner::Pruner(Database& database, const RemoveOutput& remove_output, const Retention& retention)
    : database_(database), remove_output_(remove_output), retention_(retention) {}

void Pruner::note(const Footprint& footprint) {
  for (const auto& [name, ledger] : footprint.ledgers) note(name, ledger);
  if (output_) *output_ += footprint.output_growth;
}

void Pruner::note(std::string_view name, const Ledger& ledger) {
  const std::int64_t limit = is_submissions_ledger(name) ? retention_.submissions_per_owner : retention_.runs_per_job;
  if (std::max({ledger.kept, ledger.kept_failures, ledger.kept_hooks}) > limit) crowded_.emplace(name);
}

std::optional<Instant> Pruner::step(std::int64_t budget, Instant now) {
  budget_ = budget;
  Edit edit{database_, remove_output_};
  if (!output_) output_ = database_.first<std::int64_t>("SELECT sum(output) FROM ledgers WHERE output > 0").value_or(0);
  if (surveyed_) survey();
  // Output goes first: it is what fills a disk.
  evict_output(edit);
  trim_crowded(edit);
  const std::optional<Instant> one_offs = expire_one_offs(edit, now);
  const std::optional<Instant> vanished = expire_vanished(edit, now);
  *output_ += edit.commit().output_growth;
  if (budget_ <= 0 || surveyed_ || *output_ > retention_.output_total) return now;
  // Records that expire close together share a wake-up.
  const std::optional<Instant> expiry = sooner_of(one_offs, vanished);
  return expiry ? std::optional{std::max(*expiry, now + 1s)} : std::nullopt;
}

/// Finds the ledgers that were crowded before this retention began.
void Pruner::survey() {
  Query rows =
      database_.query("SELECT name, kept, kept_failures, kept_hooks FROM ledgers WHERE name > ? ORDER BY name LIMIT ?",
                      *surveyed_, ledgers_per_step);
  surveyed_.reset();
  while (rows.next()) {
    Ledger ledger;
    rows.read(surveyed_, ledger.kept, ledger.kept_failures, ledger.kept_hooks);
    note(*surveyed_, ledger);
  }
}

void Pruner::trim_crowded(Edit& edit) {
  while (!crowded_.empty() && trim(edit, *crowded_.begin())) crowded_.erase(crowded_.begin());
}

/// False if the budget ran out.
bool Pruner::trim(Edit& edit, const std::string& name) {
  if (budget_ <= 0) return false;
  Ledger& ledger = edit.ledger(name);
  const auto excess = [&](std::int64_t kept, std::int64_t limit) {
    return std::clamp<std::int64_t>(kept - limit, 0, budget_);
  };
  if (is_submissions_ledger(name)) {
    prune_all(edit, database_.query("SELECT key FROM records INDEXED BY submissions "
                                    "WHERE shelf >= 6 AND owner = ? ORDER BY latest LIMIT ?",
                                    owner_of(name), excess(ledger.kept, retention_.submissions_per_owner)));
  } else {
    for (const Shelf shelf : {Shelf::plain, Shelf::failed, Shelf::hook}) {
      prune_all(edit, database_.query("SELECT key FROM records INDEXED BY by_job "
                                      "WHERE shelf = ? AND job = ? ORDER BY key LIMIT ?",
                                      shelf, name, excess(ledger.kept_on(shelf), retention_.runs_per_job)));
    }
  }
  return budget_ > 0;
}

/// Submissions and hooks. Gives when the next one expires.
std::optional<Instant> Pruner::expire_one_offs(Edit& edit, Instant now) {
  prune_all(edit,
            database_.query("SELECT key FROM records INDEXED BY expiring WHERE shelf >= 5 AND latest <= ? LIMIT ?",
                            now - retention_.keep, budget_));
  const auto oldest = database_.first<Instant>(
      "SELECT latest FROM records INDEXED BY expiring WHERE shelf >= 5 ORDER BY latest LIMIT 1");
  return oldest ? std::optional{*oldest + retention_.keep} : std::nullopt;
}

/// Gives when the next one expires. A job that still has a live run waits for its end.
std::optional<Instant> Pruner::expire_vanished(Edit& edit, Instant now) {
  while (budget_ > 0) {
    StoredJob job;
    {
      Query oldest = database_.query(R"sql(
        SELECT name, vanished FROM jobs INDEXED BY by_vanishing WHERE vanished IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM records INDEXED BY by_job WHERE shelf = 0 AND job = name)
        ORDER BY vanished LIMIT 1)sql");
      if (!oldest.next()) return std::nullopt;
      oldest.read(job.name, job.vanished);
    }
    if (*job.vanished + retention_.keep > now) return *job.vanished + retention_.keep;
    prune_all(edit, database_.query("SELECT key FROM records INDEXED BY by_job "
                                    "WHERE shelf IN (3, 4, 5) AND job = ? LIMIT ?",
                                    job.name, budget_));
    if (budget_ <= 0) break;
    --budget_;
    edit.ledger(job.name) = {};
    database_.run("DELETE FROM jobs WHERE name = ?", job.name);
  }
  return now;
}

/// The oldest output of whichever job has most.
void Pruner::evict_output(Edit& edit) {
  while (budget_ > 0 && *output_ + edit.output_growth() > retention_.output_total) {
    const auto name = database_.first<std::string>(
        "SELECT name FROM ledgers INDEXED BY by_output WHERE output > 0 ORDER BY output DESC LIMIT 1");
    const auto key = database_.first<RowKey>("SELECT min(key) FROM outputs WHERE ledger = ?", name);
    if (!name || !key) throw SqlError{SQLITE_CORRUPT, "its sums of output are wrong"};
    edit.evict_output(*name, *key);
    // The choice of the next one reads the table.
    save_ledger(database_, *name, edit.ledger(*name));
    --budget_;
  }
}

void Pruner::prune_all(Edit& edit, Query keys) {
  for (const RowKey key : all_keys(std::move(keys))) {
    edit.prune(key);
    --budget_;
  }
}

}  // namespace schedulerd
