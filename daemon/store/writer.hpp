#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "daemon/store/backlog.hpp"
#include "daemon/store/checkpointer.hpp"
#include "daemon/store/pruner.hpp"
#include "daemon/store/store.hpp"

namespace schedulerd {

/// The thread behind a `Store`. All that arrives during one commit shares the next.
class Store::Writer {
 public:
  Writer(Database database, StoreOptions options);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// The thread leaves it alone until the first `commit` or `set_retention`.
  Database& database() { return database_; }

  void commit(Batch batch, std::function<void(Status)> done);
  void set_retention(const Retention& retention);
  std::optional<Error> trouble() const;
  std::optional<Error> stall() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Inbox {
    std::vector<Batch> batches;
    std::vector<std::function<void(Status)>> callbacks;
    std::optional<Retention> retention;
    bool closing = false;
    Clock::time_point due = Clock::time_point::max();  ///< When the thread must take it.
  };

  void run();
  Inbox receive();
  void write_backlog();
  void prune(std::int64_t budget);

  StoreOptions options_;
  Database database_;
  Backlog backlog_;
  Checkpointer checkpointer_;
  std::optional<Retention> retention_;
  std::optional<Pruner> pruner_;
  bool pruning_fails_ = false;
  std::int64_t lost_records_ = 0;
  std::optional<Clock::time_point> wake_;  ///< For the next try if there is trouble, else for pruning.

  mutable std::mutex mutex_;  ///< Guards the next three; the thread may read `trouble_` without it.
  Inbox inbox_;
  std::optional<Error> trouble_;
  std::optional<Clock::time_point> busy_since_;
  std::condition_variable arrived_;
  std::thread thread_;
};

}  // namespace schedulerd
