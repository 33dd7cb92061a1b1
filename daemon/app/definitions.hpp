#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "common/config/catalog.hpp"

#include "daemon/app/dispatcher.hpp"
#include "daemon/app/zone_watch.hpp"
#include "daemon/host/file_watch.hpp"
#include "daemon/host/worker.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// What the loop may know of the catalog, which itself stays on the loader's thread. Immutable.
struct Standing {
  std::shared_ptr<const Settings> settings = std::make_shared<Settings>();
  PoolSizes pools;
  Problems problems;
  std::map<std::string, InvalidJob, std::less<>> invalid;
  Status watching;  ///< Whether saved files are noticed.
};

/// Keeps the engine's jobs in step with the files and with what clients add. One change is made at a time: it is
/// worked out on a thread, and applied in slices.
class Definitions {
 public:
  /// `settings_changed` is called when other settings take effect, and at the start.
  Definitions(Loop& loop, Engine& engine, Dispatcher& dispatcher, Store& store, Reader reader,
              std::string config_directory, std::function<void(const Settings&)> settings_changed);

  /// Restores the engine as it was, and then loads the files as they are.
  Task<Status> start();
  void stop() { loader_.stop(); }

  const std::shared_ptr<const Standing>& standing() const { return standing_; }

  /// What a change did, or would do.
  struct Change {
    bool refused = false;
    Problems problems;
    Words added;  ///< These three and `runs_at_once` are filled in by `reload` alone.
    Words changed;
    Words removed;
    std::vector<std::string> names;  ///< That an `add` or `remove` gave.
    std::vector<std::string> runs_at_once;
    Status stored;
  };
  Task<Change> reload(bool dry_run);
  /// Does not wait. Requests that come before it has begun are served by one reload.
  void reload_soon();
  // If these cannot be stored, they are taken back.
  Task<Change> add(AddRequest request);
  Task<Change> remove(std::vector<std::string> names);

  /// Gives a user named by `access` their pool.
  void welcome(const std::string& owner);
  bool is_welcome(const std::string& owner) const { return owners_.contains(owner); }

 private:
  using Planner = std::function<Plan()>;
  enum class Mode : std::uint8_t { apply, preview_and_apply, preview };

  /// What the last daemon left.
  struct Recalled {
    Stored stored;
    std::vector<Job> jobs;
    Standing standing;
  };

  Result<Recalled> recall();
  Status restore(Recalled recalled);
  Task<Change> load(Mode mode, const Planner& planner);
  Plan watch_and_plan();
  Plan plan_load();
  Task<Change> edit(Planner planner);
  Task<Change> enact(const Planner& planner, Mode mode, std::vector<Job>* displaced = nullptr);
  Task<> preview(const JobChanges& changes, Change& change);
  Task<> apply(JobChanges& changes, Batch sources);
  std::shared_ptr<const Standing> survey();
  void set_pools();
  Task<> expel_former_users();
  Task<> reload_when_free();

  Loop& loop_;
  Engine& engine_;
  Dispatcher& dispatcher_;
  Store& store_;
  std::string directory_;
  std::function<void(const Settings&)> settings_changed_;
  std::shared_ptr<const Standing> standing_ = std::make_shared<Standing>();
  std::set<std::string> owners_;  ///< The users named by `access` who may have jobs or runs.
  Turnstile changing_;
  bool reload_waits_ = false;
  FileWatch config_watch_;

  // These belong to the loader.
  Catalog catalog_;
  Reader reader_;
  Status watching_;
  Problems refusal_;  ///< Why the last load was not applied at all.
  Worker loader_;
  ZoneWatch zone_watch_;
};

}  // namespace schedulerd
