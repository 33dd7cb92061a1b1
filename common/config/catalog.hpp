#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/settings.hpp"
#include "common/job/job.hpp"
#include "common/job/problem.hpp"

namespace schedulerd {

constexpr std::string_view settings_file_name = "schedulerd.json";
constexpr std::string_view jobs_folder_name = "jobs.d";

/// What the daemon stores for the catalog. Both parts may hold any bytes.
struct SourceRow {
  std::string name;
  std::string bytes;
};

struct CatalogState;
struct CatalogEdit;

/// A change of the catalog that has been worked out but not made.
struct Plan {
  /// Nothing may be applied: an `add` or `remove` was refused, or the settings are broken and never were good.
  bool refused = false;
  /// Of a load, all that would then stand. Of an `add` or `remove`, only its own.
  Problems problems;
  JobChanges changes;
  std::vector<std::string> names;  ///< Of an `add` or `remove`: the jobs that it names, changed or not.

  /// To be stored in the same transaction as the engine's writes for `changes`.
  std::vector<SourceRow> rows_to_write;
  std::vector<std::string> rows_to_delete;

  std::shared_ptr<const Settings> settings;  ///< Those that would then hold; the same pointer if they are unchanged.

  std::shared_ptr<CatalogEdit> edit;  ///< For `Catalog::apply`. All else may be moved out before that.
};

struct LoadRequest {
  std::string directory;
  Instant now;
  bool root_only = false;  ///< Refuse what anyone but root can write.
  /// The bytes of a row as last written. Asked, when the settings have changed, for added jobs; without an answer
  /// these keep their definitions.
  std::function<std::optional<std::string>(const std::string& name)> stored_row;
};

struct AddRequest {
  std::string text;   ///< A job file; for one job, its object's `dump`.
  std::string file;   ///< For messages and the default name; may be empty.
  std::string owner;  ///< The user named by `access` who asks; else empty.
  bool replace = false;
  Instant now;
};

/// A job whose latest definition was refused.
struct InvalidJob {
  std::string name;
  std::string source;
  std::string why;        ///< One line.
  bool in_force = false;  ///< It goes on under its last good definition.
};

/// The settings and the jobs in force, and where each came from. Keeps no file's text.
///
/// To start: `restore`, give `jobs` to the engine, then `plan_load` and `apply`. The const members may run on several
/// threads at once. `apply` needs the catalog to itself, and takes only a plan made since the last `apply`.
class Catalog {
 public:
  explicit Catalog(Environment environment = process_environment);
  Catalog(Catalog&& other) noexcept;
  Catalog& operator=(Catalog&& other) noexcept;
  ~Catalog();

  /// The catalog as it was when these rows were stored, whatever the files and the environment now hold.
  static Result<Catalog> restore(std::vector<SourceRow> rows, Environment environment = process_environment);

  [[nodiscard]] Plan plan_load(const LoadRequest& request) const;
  /// All of the jobs, or none.
  [[nodiscard]] Plan plan_add(const AddRequest& request) const;
  /// By full names. Refuses all if one is unknown or comes from a file.
  [[nodiscard]] Plan plan_remove(std::span<const std::string> names, Instant now) const;
  void apply(const Plan& plan);

  [[nodiscard]] std::shared_ptr<const Settings> settings() const;
  [[nodiscard]] PoolSizes pools() const;
  [[nodiscard]] std::vector<Job> jobs() const;  ///< In no order.
  [[nodiscard]] Job find(std::string_view name) const;

  /// Every error that stands, then the first warnings.
  [[nodiscard]] Problems problems() const;
  [[nodiscard]] std::vector<InvalidJob> invalid_jobs() const;

 private:
  std::unique_ptr<CatalogState> state_;
};

}  // namespace schedulerd
