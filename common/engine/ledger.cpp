#include "common/engine/ledger.hpp"

#include <fmt/core.h>

#include <array>

#include "common/base/text.hpp"
#include "common/engine/codec.hpp"

namespace schedulerd {
namespace {

std::string end_of_output(std::string_view tail) {
  constexpr std::size_t most = 200;
  tail = tail.substr(0, tail.find_last_not_of(" \t\r\n") + 1);
  if (tail.size() <= most) return std::string{tail};
  tail.remove_prefix(tail.size() - most);
  for (int skipped = 0; skipped < 3 && utf8_length(tail) == 0; ++skipped) tail.remove_prefix(1);
  return fmt::format("...{}", tail);
}

std::string progress_of(const State& state, const Run& run) {
  const Slot* slot = run.kind() == RunKind::job ? state.jobs.find(run.record.job) : nullptr;
  return encode_run(run, slot == nullptr || !(slot->job == run.job));
}

bool writes_records_only(const State& state) { return state.options.rehearsal && state.mode != State::Mode::stopping; }

}  // namespace

Record new_record(State& state, std::string_view job, Cause cause, Instant due) {
  Record record{.key = {state.memory.next_id++, 1}, .job = std::string{job}, .cause = cause, .due = due};
  if (state.fleet.shares.empty() || cause == Cause::hook || cause == Cause::submit) return record;
  const Slot* slot = state.jobs.find(job);
  if (slot != nullptr && is_shared(state, slot->job)) record.node = state.memory.member.name;
  return record;
}

void record_gap(State& state, Slot& slot, DueSpan span, Cause cause, Outcome outcome, std::string reason) {
  std::optional<Record>& gap = slot.remember().gap;
  const bool joins = gap && gap->key.id != 0 && gap->outcome == outcome && gap->reason == reason &&
                     span.first > gap->last_due.value_or(gap->due);
  if (joins) {
    gap->count += span.count;
  } else {
    gap = new_record(state, slot.job.name(), cause, span.first);
    gap->outcome = outcome;
    gap->reason = std::move(reason);
    gap->count = span.count;
    notify(state, outcome == Outcome::skipped ? Notice::Level::info : Notice::Level::warning, gap->job, gap->key.id,
           describe(*gap));
  }
  if (gap->count > 1) gap->last_due = span.last;
  state.changes.writes.records.push_back({*gap});
  state.save(slot);
}

std::string run_label(const Record& record) {
  return fmt::format("{}{}run {}", record.node, record.node.empty() ? "" : "'s ", record.key.id);
}

void notify(State& state, Notice::Level level, std::string_view job, RunId run, std::string_view text) {
  if (state.options.rehearsal) return;
  const std::string line = job.empty() ? std::string{text} : fmt::format("{}: {}", job, text);
  state.changes.notices.push_back({level, std::string{job}, run, printable(line)});
}

void notify_ended(State& state, const Record& record, std::string_view output_tail, std::string_view sequel) {
  if (state.options.rehearsal) return;
  const bool hook = record.cause == Cause::hook;
  std::string text = fmt::format("{} {}", hook ? "hook" : "run", record.key.id);
  if (record.key.attempt > 1) text += fmt::format(", attempt {},", record.key.attempt);
  text += fmt::format(" {}{}", describe(record), sequel);
  auto level = hook ? Notice::Level::debug : Notice::Level::info;
  if (is_failure(record.outcome)) {
    level = sequel.empty() ? Notice::Level::error : Notice::Level::warning;
    if (const std::string end = end_of_output(output_tail); !end.empty()) text += "; output: " + end;
  }
  notify(state, level, record.job, record.key.id, text);
}

std::string note_fault(State& state, Stage stage, std::string_view job, std::string_view what) {
  static constexpr std::array<std::string_view, 6> doings{"loading the job", "planning its next run",
                                                          "admitting a run", "launching a run",
                                                          "finishing a run", "reacting to a run"};
  std::string fault = fmt::format("internal error while {}: {}", doings.at(static_cast<std::size_t>(stage)), what);
  notify(state, Notice::Level::error, job, 0, fault);
  if (Slot* slot = state.jobs.find(job)) {
    slot->remember().fault = fault;
    state.save(*slot);
  }
  return fault;
}

void record_fault(State& state, std::string_view job, std::string reason) {
  Record record = new_record(state, job, Cause::schedule, state.now.wall);
  record.outcome = Outcome::failed;
  record.finished = state.now.wall;
  record.reason = std::move(reason);
  record.count = 0;
  state.changes.writes.records.push_back({std::move(record)});
}

void write_runs(State& state) {
  for (const RunId id : state.unsaved_runs) {
    Run* run = state.runs.find(id);
    if (run == nullptr) continue;
    run->unsaved = false;
    state.changes.writes.records.push_back({run->record, writes_records_only(state) ? "" : progress_of(state, *run)});
  }
  state.unsaved_runs.clear();
  gather_records(state);
}

Changes close_changes(State& state) {
  Writes& writes = state.changes.writes;
  write_runs(state);
  state.fleet.gathered = 0;
  if (writes_records_only(state)) return std::exchange(state.changes, {});

  for (const JobId id : std::exchange(state.unsaved_jobs, {})) {
    Slot& slot = state.jobs.at(id);
    if (!std::exchange(slot.unsaved, false)) continue;
    slot.tidy();
    writes.jobs.push_back({std::string{slot.job.name()}, encode_job(snapshot(slot))});
  }
  save_shares(state);
  state.changes.has_offers = !state.fleet.to_offer.empty();
  state.changes.has_enquiries = !state.fleet.to_ask.empty();
  if (std::exchange(state.unsaved_memory, false) || !writes.empty()) writes.engine_state = encode_engine(state.memory);
  return std::exchange(state.changes, {});
}

}  // namespace schedulerd
