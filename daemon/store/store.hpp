#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/result.hpp"
#include "common/job/stored.hpp"
#include "daemon/store/retention.hpp"

namespace schedulerd {

/// One of the texts that the catalog was made from. Opaque to the store.
struct StoredSource {
  std::string name;
  std::string bytes;

  bool operator==(const StoredSource&) const = default;
};

/// What is stored together or not at all.
struct Batch {
  Writes writes;
  std::vector<StoredSource> sources;         ///< Each replaces that of the same name.
  std::vector<std::string> removed_sources;  ///< Removed after those above are written.
  bool can_linger = false;                   ///< Nobody waits for it, so it may wait a moment for others.
};

struct StoreOptions {
  std::string path;  ///< Of the database. Its folder must exist, and no other daemon may be using it.
  /// Deletes an attempt's output, if it has any. Called on the writer's thread.
  std::function<void(RunKey)> remove_output = [](RunKey) {};
  /// Called on the writer's thread when trouble ends: every batch that was told of a failure is now on disk, except
  /// for `lost_records` finished records that there was no room to keep.
  std::function<void(std::int64_t lost_records)> recovered = [](std::int64_t) {};
  /// Called on the writer's thread when pruning starts to fail. It is tried again after the next commit.
  std::function<void(const Error&)> pruning_failed = [](const Error&) {};
  std::size_t backlog_limit = 20'000;  ///< How many finished records wait in memory while the disk fails.
};

/// The daemon's memory on disk: an SQLite database and the one thread that writes to it. `Reader` asks it questions.
class Store {
 public:
  /// Creates the store if there is none. One that is corrupt, foreign or newer is refused and left as it is.
  static Result<std::unique_ptr<Store>> open(StoreOptions options);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  /// Stores what is queued, if the disk allows, and calls its callbacks.
  ~Store();

  /// For the start: call these before `commit` and `set_retention`. Sources come by name.
  Result<Stored> load();
  Result<std::vector<StoredSource>> load_sources();

  /// Queues `batch` and returns. `done`, which may be empty, is called once, on the writer's thread and in the order
  /// of these calls: when the batch is on disk, or as soon as it is known that it cannot be for now. A batch that
  /// failed is kept and written later. An empty batch waits for those before it.
  void commit(Batch batch, std::function<void(Status)> done);

  /// Takes effect in the background. Nothing is pruned before the first call.
  void set_retention(const Retention& retention);

  /// Why the store cannot be written, for as long as that is so. Any thread may ask.
  std::optional<Error> trouble() const;
  /// The same for a write that has neither failed nor ended after several seconds.
  std::optional<Error> stall() const;

 private:
  class Writer;
  explicit Store(std::unique_ptr<Writer> writer);
  std::unique_ptr<Writer> writer_;
};

}  // namespace schedulerd
