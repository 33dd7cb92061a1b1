#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"
#include "common/job/job.hpp"
#include "common/job/problem.hpp"

namespace schedulerd {

/// The pool of submissions, which always exists.
constexpr std::string_view submit_pool = "submit";

/// The one pool of a user named by `access`: "alice/pool".
std::string pool_of(std::string_view owner);

/// From 1s to 2h in 18 steps.
std::vector<Duration> standard_delay_levels();

/// The names that the settings give jobs to use.
struct Vocabulary {
  std::map<std::string, std::string, std::less<>> variables;
  std::map<std::string, std::vector<Exclusion>, std::less<>> calendars;
  std::vector<Duration> delay_levels = standard_delay_levels();
  PoolSizes pools{{std::string{submit_pool}, {.limit = 64}}};
  bool has_cluster = false;
};

/// The fields of a `defaults` object, read once for all the jobs under it.
struct Defaults;

/// Gives the value of an environment variable, if it is set.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;

/// All that a job's meaning depends on besides its own fields. May be left empty.
struct ReadContext {
  std::shared_ptr<const Vocabulary> vocabulary;  ///< Null: any pool and scope is taken on trust.
  std::shared_ptr<const Defaults> defaults;
  Environment environment;
  std::string owner;  ///< The user named by `access` whose job it is; empty for the daemon's own.
  std::string source;
  Instant first_seen;
  std::string default_name;  ///< For a job that has no `name`.
};

/// Appends every error and warning to `problems`, and gives no job if there was an error. Looks at neither the clock
/// nor the machine's users and programs. `like` is as for a `Job`.
Job read_job(const Json& object, const ReadContext& context, Problems& problems, const Job& like = {});

/// The same for those who want only the first error.
Result<Job> read_job(const Json& object, const ReadContext& context = {});

/// `object` laid over the defaults that `context` already has; null if there was an error.
std::shared_ptr<const Defaults> read_defaults(const Json& object, const ReadContext& context, Problems& problems);

/// A job object without triggers, with `in` or `at`, and `key`. Its name and its pool are "submit" by default.
Result<Submission> read_submission(const Json& task, const ReadContext& context, Instant now);

/// Whether a user may give a job this name.
Status check_job_name(std::string_view name);

}  // namespace schedulerd
