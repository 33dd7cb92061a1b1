#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "common/engine/engine.hpp"
#include "daemon/app/feed.hpp"
#include "daemon/app/runner_link.hpp"
#include "daemon/store/store.hpp"

namespace schedulerd {

/// Drives the engine and carries out its `Changes`, each part at the first moment at which that is safe.
class Dispatcher {
 public:
  Dispatcher(Loop& loop, Engine& engine, Store& store, RunnerLink& runner, Feed& feed);

  /// Connects the engine to the runner, after which things become due.
  void start();

  /// Call it after any event or command. `batch` holds what must be stored together with the engine's writes.
  void flush(Batch batch = {}) { dispatch(std::move(batch), {}); }

  /// Flushes, and waits until all that has happened so far is on disk. If it cannot be, `undo` is called first, in
  /// time to keep runs from starting.
  Task<Status> stored(Callback undo = {});

  /// `Loop::share` for a long row of commands: what they have changed goes out in small batches.
  Task<> share();

  void store_recovered(std::int64_t lost_records);

  /// Is shown what the engine has for the cluster's database.
  std::function<void(const Changes&)> on_fleet_work;

 private:
  /// What may only follow a write that has reached the disk.
  struct Receipts {
    std::vector<RunKey> acks;
    std::optional<Instant> reservation;
  };
  /// What waits for one batch.
  struct Sequel {
    bool is_tick = false;
    std::size_t records = 0;  ///< Counted for a tick alone: a client waits for its own.
    std::vector<RunKey> launches;
    Receipts receipts;
    std::vector<StoredRecord> news;
    std::function<void(const Status&)> then;
  };

  void tick();
  void receive(const protocol::Message& message);
  void dispatch(Batch batch, Sequel sequel);
  void set_alarm();
  bool stop(RunKey key);
  void settle(const Status& status);
  void hand_in_receipts();

  Loop& loop_;
  Engine& engine_;
  Store& store_;
  RunnerLink& runner_;
  Feed& feed_;
  Alarm alarm_;
  std::deque<Sequel> sequels_;     ///< One for each batch that the store has not answered.
  std::map<RunKey, Launch> held_;  ///< The launches of those.
  Receipts owed_;                  ///< Of the batches that it could not write.
  std::size_t unwritten_records_ = 0;
  bool store_failing_ = false;
};

}  // namespace schedulerd
