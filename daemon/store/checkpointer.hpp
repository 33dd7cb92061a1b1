#pragma once

#include <future>

#include "daemon/store/database.hpp"

namespace schedulerd {

/// Moves the log into the database on a passing thread, where SQLite would do so inside whichever commit fills it.
class Checkpointer {
 public:
  explicit Checkpointer(Database& writer);
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  /// On the writer's thread, between transactions.
  void tend();

  /// On this thread. A log that has been moved whole is written again from its start, which needs no new space.
  void catch_up();

 private:
  Database& writer_;
  int log_pages_ = 0;
  int moved_pages_ = 0;  ///< How long the log was when the last checkpoint began.
  std::future<void> running_;
};

}  // namespace schedulerd
