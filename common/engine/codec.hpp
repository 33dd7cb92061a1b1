#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/engine/state.hpp"

// The engine's part of the formats of the store and of the cluster's database: JSON objects, with times in microseconds
// and defaults left out. A later release may add keys, and must read these.

namespace schedulerd {

/// What a job carries from one definition, or one daemon, to the next.
struct JobSnapshot {
  Cursors cursors;  ///< Each with its trigger's fingerprint.
  Instant last_success = Instant::min();
  JobMemory memory;
};

/// A cluster job's state, as its row in the cluster's database has it.
struct SharedState {
  JobSnapshot job;
  Instant accounted;
  Oustings oustings;
};

JobSnapshot snapshot(const Slot& slot);

std::string encode_job(const JobSnapshot& job);
JobSnapshot decode_job(std::string_view name, std::string_view text);

/// A run needs its definition with it unless that is the one in force for its job.
std::string encode_run(const Run& run, bool with_definition);
Run decode_run(StoredRecord stored);

std::string encode_share(const Share& share);
Share decode_share(std::string_view job, std::string_view text);

std::string encode_shared(const SharedState& shared);
SharedState decode_shared(std::string_view text);

std::string encode_pause(const std::optional<Pause>& pause);
std::optional<Pause> decode_pause(std::string_view text);

std::string encode_record(const SharedRecord& shared);
SharedRecord decode_record(std::string_view job, std::string_view text);

std::string encode_engine(const EngineMemory& memory);
EngineMemory decode_engine(std::string_view text);

}  // namespace schedulerd
