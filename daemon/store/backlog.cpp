#include "daemon/store/backlog.hpp"

#include <algorithm>

#include "daemon/store/seal.hpp"
#include "daemon/store/sources.hpp"

namespace schedulerd {

Backlog::Backlog(Database& database, const RemoveOutput& remove_output, RunId highest_stored)
    : database_(database), remove_output_(remove_output), highest_stored_(highest_stored) {}

void Backlog::add(Batch batch) {
  for (StoredRecord& stored : batch.writes.records) add_record(std::move(stored));
  for (const RunKey key : batch.writes.dropped) drop(key);
  for (StoredJob& job : batch.writes.jobs) {
    StoredJob& kept = rest_.jobs[job.name];
    kept = std::move(job);
  }
  if (batch.writes.engine_state) rest_.engine_state = std::move(batch.writes.engine_state);
  for (StoredSource& source : batch.sources) rest_.sources[source.name] = std::move(source.bytes);
  for (const std::string& name : batch.removed_sources) rest_.sources[name].reset();
}

void Backlog::add_record(StoredRecord stored) {
  if (!is_open(stored.record.outcome)) ++sheddable_;
  rest_.dropped.erase(stored.record.key);
  StoredRecord& kept = records_[stored.record.key];
  stored.concludes |= kept.concludes;
  kept = std::move(stored);
}

void Backlog::drop(RunKey key) {
  records_.erase(key);
  if (may_be_on_disk(key)) {
    rest_.dropped.insert(key);
  } else {
    remove_output_(key);
  }
}

std::int64_t Backlog::shed(std::size_t limit) {
  if (sheddable_ <= limit) return 0;
  // One whose open version may be on disk must stay: without its end, the next daemon would take it up again.
  std::vector<std::pair<bool, RunKey>> candidates;
  for (const auto& [key, stored] : records_) {
    const Outcome outcome = stored.record.outcome;
    if (!is_open(outcome) && !may_be_on_disk(key)) candidates.emplace_back(is_failure(outcome), key);
  }
  sheddable_ = candidates.size();
  if (sheddable_ <= limit) return 0;

  // A tenth more than needed, so that the next batch does not pay for this scan again.
  sheddable_ = limit - limit / 10;
  std::sort(candidates.begin(), candidates.end());
  candidates.resize(candidates.size() - sheddable_);
  for (const auto& [failed, key] : candidates) {
    const Record& record = records_.at(key).record;
    if (record.cause != Cause::hook) {
      const Span due = due_span_of(record);
      Span& gone = rest_.shed.try_emplace(ledger_name(record), due).first->second;
      gone = gone.joined(due);
    }
    drop(key);
  }
  return static_cast<std::int64_t>(candidates.size());
}

Footprint Backlog::write(std::int64_t output_limit) {
  Edit edit{database_, remove_output_};
  for (const auto& [key, stored] : records_) edit.put(stored, output_limit);
  for (const RunKey key : rest_.dropped) edit.drop(row_key(key));
  for (const auto& [name, due] : rest_.shed) edit.ledger(name).note_pruned(due);
  for (const auto& [name, job] : rest_.jobs) {
    database_.run("REPLACE INTO jobs VALUES(?, ?, ?, ?)", name, job.state, job.vanished, seal_of(name, job.state));
  }
  if (const auto& state = rest_.engine_state) {
    database_.run("REPLACE INTO engine VALUES(1, ?, ?)", *state, seal_of("engine", *state));
  }
  for (const auto& [name, bytes] : rest_.sources) save_source(database_, name, bytes);
  Footprint footprint = edit.commit();

  if (!records_.empty()) highest_stored_ = std::max(highest_stored_, records_.rbegin()->first.id);
  records_.clear();
  sheddable_ = 0;
  rest_ = {};
  return footprint;
}

}  // namespace schedulerd
