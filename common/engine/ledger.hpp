#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "common/engine/state.hpp"

// What the engine tells the world: records, notices, and the faults that its boundary catches.

namespace schedulerd {

/// Neighbouring due times.
struct DueSpan {
  Instant first;
  Instant last;
  std::int64_t count = 1;
};

/// A record with a number of its own.
Record new_record(State& state, std::string_view job, Cause cause, Instant due);

/// Accounts for due times that do not run. They join the job's last such record if nothing lies between.
void record_gap(State& state, Slot& slot, DueSpan span, Cause cause, Outcome outcome, std::string reason);

/// "run 7" or, in words that other hosts will read too, "web1's run 7".
std::string run_label(const Record& record);

void notify(State& state, Notice::Level level, std::string_view job, RunId run, std::string_view text);

/// Logs how an attempt ended; a failure's line has the end of its output.
void notify_ended(State& state, const Record& record, std::string_view output_tail, std::string_view sequel);

/// Logs an exception and makes it a trouble of its job. Gives the words for a record.
std::string note_fault(State& state, Stage stage, std::string_view job, std::string_view what);

/// Gives a fault that belongs to no run a record of its own, which stands for no due time.
void record_fault(State& state, std::string_view job, std::string reason);

/// The boundary around everything that is done on behalf of one job. Gives the fault, if `step` throws.
template <typename Step>
[[nodiscard]] std::optional<std::string> guarded(State& state, Stage stage, std::string_view job, Step step) {
  try {
    if (state.options.before_step) state.options.before_step(stage, job);
    step();
    return std::nullopt;
  } catch (const std::exception& error) {
    return note_fault(state, stage, job, error.what());
  } catch (...) {
    return note_fault(state, stage, job, "an exception of an unknown type");
  }
}

/// Adds the records of the unsaved runs to the changes.
void write_runs(State& state);

/// Completes the changes with all that is unsaved, and starts the next ones.
Changes close_changes(State& state);

}  // namespace schedulerd
