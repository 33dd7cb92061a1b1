#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <exception>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/engine/agenda.hpp"
#include "common/engine/engine.hpp"
#include "common/engine/job_table.hpp"
#include "common/engine/pools.hpp"
#include "common/engine/run_table.hpp"
#include "common/engine/share.hpp"

namespace schedulerd {

/// What the engine stores about itself.
struct EngineMemory {
  RunId next_id = 1;
  std::string incarnation;  ///< Of the runner that has the launched runs.
  std::string booted;       ///< The boot in which `onBoot` triggers were last armed.

  std::string boot;                ///< The boot in which `offset` holds.
  Duration offset{};               ///< The wall clock less the uptime.
  Instant latest;                  ///< The wall clock at the last event.
  std::vector<Instant> abandoned;  ///< Times that the clock had reached when it went back too far to wait for.

  /// Due times up to here may have been launched before their record was on disk.
  std::optional<Instant> reserved_until;
  RunId reserved_ids = 0;  ///< Runs with numbers below this may have been launched ahead of their record.

  Member member;
};

/// A span of due times that may be launched ahead of their record.
struct Reservation {
  Instant made;
  Instant until;
  RunId ids_below = 0;
};

/// Why due times up to `until` passed unseen.
struct Absence {
  Instant until = Instant::min();
  std::string_view reason;
};

/// A run with its final outcome, on its way to the reactions.
struct Conclusion {
  Run run;
  std::string output_tail;
};

/// Something other than a run's outcome that `onFailure` hears of.
struct Alert {
  std::string_view event;
  Record record;
  std::string text;
};

/// All that the engine knows. Its parts are functions over this; one that has work for a part above it leaves that in
/// a queue, so that none is entered twice.
struct State {
  EngineOptions options;
  Now now;
  EngineMemory memory;

  JobTable jobs;
  absl::flat_hash_map<std::string, StoredJob> vanished;
  RunTable runs;
  Pools pools;
  Agenda agenda;
  absl::flat_hash_map<std::string, HookMemory> submission_hooks;
  Fleet fleet;

  enum class Mode { starting, attached, detached, stopping };
  Mode mode = Mode::starting;
  Absence absence;
  std::deque<Reservation> reservations_asked;
  std::optional<Reservation> reservation;  ///< The latest one on disk.
  Instant last_edit = Instant::min();      ///< When jobs were last added or changed,
  Instant last_change = Instant::min();    ///< and when that change had been seen.

  std::list<Conclusion> conclusions;
  std::deque<Alert> alarms;

  Changes changes;
  std::vector<JobId> unsaved_jobs;
  std::vector<RunId> unsaved_runs;
  bool unsaved_memory = false;

  bool is_attached() const { return mode == Mode::attached; }

  void save(Slot& slot) {
    if (!std::exchange(slot.unsaved, true)) unsaved_jobs.push_back(slot.id);
  }
  void save(Run& run) {
    if (!std::exchange(run.unsaved, true)) unsaved_runs.push_back(run.id());
  }
  void wake(Slot& slot, Instant time) { agenda.move(Agenda::Kind::job, slot.id, slot.wake, time); }
  void wake(Run& run, Instant time) {
    agenda.move(Agenda::Kind::run, static_cast<std::uint64_t>(run.id()), run.wake, time);
  }
};

}  // namespace schedulerd
