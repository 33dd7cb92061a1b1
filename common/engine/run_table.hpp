#pragma once

#include <absl/container/btree_set.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/engine/agenda.hpp"
#include "common/job/job.hpp"
#include "common/job/record.hpp"

namespace schedulerd {

/// An attempt that has ended.
struct Attempt {
  Record record;
  std::string output_tail;
};

enum class RunKind : std::uint8_t { job, submission, hook };

/// A run that has no final outcome yet.
struct Run {
  // The store holds these numbers: add at the end.
  enum class Phase : std::uint8_t {
    delayed,   ///< Until `ready`: a submission for later, or a retry.
    behind,    ///< Until an earlier run of its job has ended.
    queued,    ///< Until its pool has room.
    launched,  ///< With the runner.
  };

  /// Whether a run of a cluster job has the fleet's leave to start.
  enum class Leave : std::uint8_t {
    needed,     ///< Each attempt is claimed.
    asked,      ///< It counts as launched, but the runner gets it only once the claim is won.
    deferred,   ///< It is behind until this host is in touch again or, as a hook, until a claim is won.
    spared,     ///< Asked for by hand, beside a run on another host.
    forfeited,  ///< Another host has given it up as lost.
  };

  Record record;  ///< Of the current attempt.
  Job job;
  Phase phase = Phase::delayed;
  Instant ready;                    ///< Its place in a pool's queue.
  std::optional<Instant> deadline;  ///< When a waiting run is rejected, or a launched one counts as stuck.
  bool elapsed = true;              ///< `ready` ignores clock steps.
  bool forced = false;              ///< Passes its pool.
  bool paces = false;               ///< Its job's `fixedDelay` counts from its end.
  bool backlog = false;             ///< One of those that `misfire: all` makes up.
  bool stuck = false;
  Leave leave = Leave::needed;
  int hook = -1;                      ///< Which of its job's hooks it is.
  std::string key;                    ///< Of a submission.
  std::string stop_reason;            ///< Set once it has been told to stop.
  std::unique_ptr<Attempt> previous;  ///< While a retry waits.

  // Not stored.
  Instant wake = never;
  std::string pool;  ///< The one in which it has a place or a slot.
  bool reserved = false;
  bool unsaved = false;

  RunId id() const { return record.key.id; }
  RunKind kind() const;
  bool is_active() const { return phase == Phase::queued || phase == Phase::launched; }
  bool is_live() const { return phase == Phase::launched && leave != Leave::asked; }
};

/// The open runs, by id, by name and by key. A run stays where it is until it is erased.
class RunTable {
 public:
  Run& insert(Run&& run);
  Run extract(Run& run);

  Run* find(RunId id);
  const Run* find(RunId id) const { return const_cast<RunTable*>(this)->find(id); }
  const Run* find_key(std::string_view owner, std::string_view key) const;

  /// Oldest first.
  std::vector<RunId> named(RunKind kind, std::string_view name) const;
  std::vector<RunId> owned_by(RunKind kind, std::string_view owner) const;
  std::vector<Run*> of(RunKind kind, std::string_view name);

  const std::map<RunId, Run>& all() const { return runs_; }
  std::vector<RunId> ids() const;

 private:
  using Index = std::map<std::string, absl::btree_set<RunId>, std::less<>>;

  std::map<RunId, Run> runs_;
  std::array<Index, 3> by_name_;
  std::map<std::string, RunId, std::less<>> by_key_;
};

}  // namespace schedulerd
