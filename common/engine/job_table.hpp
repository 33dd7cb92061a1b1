#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/engine/agenda.hpp"
#include "common/engine/cursor.hpp"
#include "common/engine/views.hpp"
#include "common/job/record.hpp"

namespace schedulerd {

/// What `reschedule` asked for.
struct Move {
  std::optional<Instant> to;  ///< Until it has been due.
  bool elapsed = false;       ///< `to` ignores clock steps.
  bool drops_next = false;    ///< The triggers' next due time is the one that was moved.
  bool operator==(const Move&) const = default;
};

struct HookMemory {
  struct Entry {
    std::int64_t streak = 0;
    std::optional<Instant> last_called;
    bool operator==(const Entry&) const = default;
  };
  std::vector<Entry> hooks;  ///< By position in the policy.
  bool alerted = false;      ///< A recovery is owed.
  bool operator==(const HookMemory&) const = default;
};

/// What only some jobs have to remember, and those mostly for a while.
struct JobMemory {
  std::optional<Instant> since;  ///< When its triggers were set, if not when its source was first seen.
  std::optional<Pause> pause;
  Move move;
  std::optional<Record> gap;  ///< The last record of due times that did not run, while the next could join it.
  std::int64_t failures = 0;
  HookMemory hook_memory;
  std::optional<Instant> expected_from;  ///< Where `expectSuccessEvery` counts from, if not from the last success.
  bool overdue = false;

  // Each is the message of a `Trouble`, or empty.
  std::string failing;
  std::string missed;
  std::string hook_failure;
  std::string fault;

  bool operator==(const JobMemory&) const = default;
};

using JobId = std::uint32_t;

/// A job and its place in time. Small, as there may be a million.
class Slot {
 public:
  Job job;
  Instant wake = never;  ///< Its entry in the agenda.
  Instant last_success = Instant::min();
  JobId id = 0;
  bool unsaved = false;

  /// One that is in no table or agenda.
  Slot copy() const;

  Cursor cursor(std::size_t trigger) const;
  void set_cursor(std::size_t trigger, Cursor cursor);
  /// One cursor for each of the job's triggers, all alike.
  void reset_cursors(Cursor cursor);

  const JobMemory& memory() const;
  JobMemory& remember();
  /// Frees the memory if it holds nothing.
  void tidy();

  Instant since() const { return memory().since.value_or(job.profile().first_seen); }
  Instant success_expected_from() const;

 private:
  struct Extension {
    JobMemory memory;
    std::vector<Cursor> cursors;  ///< Those after the first.
  };
  Extension& extend();

  Cursor::Phase phase_ = Cursor::Phase::fresh;
  Instant mark_;
  std::unique_ptr<Extension> extension_;
};

/// The jobs in force, by name and by dense id. A slot stays where it is until it is erased.
class JobTable {
 public:
  JobTable() = default;
  JobTable(const JobTable&) = delete;
  JobTable& operator=(const JobTable&) = delete;

  /// Makes room for `more` jobs at once, which is quicker than one by one.
  void make_room(std::size_t more);
  Slot& insert(Job job);
  void replace(Slot& slot, Job job);
  void erase(Slot& slot);

  Slot& at(JobId id) { return slots_[id]; }
  Slot* find(std::string_view name);
  const Slot* find(std::string_view name) const { return const_cast<JobTable*>(this)->find(name); }
  std::size_t size() const { return by_name_.size(); }

  /// The jobs that have an `after` trigger on `name`.
  std::vector<JobId> followers(std::string_view name) const;

  template <typename Visit>
  void each(Visit visit) {
    for (Slot& slot : slots_) {
      if (slot.job) visit(slot);
    }
  }
  template <typename Visit>
  void each(Visit visit) const {
    const_cast<JobTable*>(this)->each([&](const Slot& slot) { visit(slot); });
  }

 private:
  /// Hashes and compares ids by their job's name, so that the index holds no text.
  struct ByName {
    using is_transparent = void;
    const std::deque<Slot>* slots;
    std::string_view name(JobId id) const { return (*slots)[id].job.name(); }
    static std::string_view name(std::string_view text) { return text; }
    std::size_t operator()(const auto& key) const { return absl::HashOf(name(key)); }
    bool operator()(const auto& a, const auto& b) const { return name(a) == name(b); }
  };

  void follow(const Slot& slot);
  void unfollow(const Slot& slot);

  std::deque<Slot> slots_;
  std::vector<JobId> vacant_;
  absl::flat_hash_set<JobId, ByName, ByName> by_name_{0, ByName{&slots_}, ByName{&slots_}};
  absl::flat_hash_map<std::string, absl::btree_set<JobId>> followers_;
};

}  // namespace schedulerd
