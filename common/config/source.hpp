#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/catalog.hpp"

// The catalog's insides. A *source* is a job file, named by its path; one added job; or the settings.

namespace schedulerd {

/// The environment variables that a text was read with; nothing for one that was not set.
using UsedVariables = std::map<std::string, std::optional<std::string>>;

/// `environment`, noting in `used` what it is asked for.
Environment noting(const Environment& environment, UsedVariables& used);
Environment environment_of(const UsedVariables& used);
bool still_hold(const UsedVariables& used, const Environment& environment);

struct Source {
  Instant first_seen;
  std::uint64_t hash = 0;   ///< Of its text.
  std::uint64_t row = 0;    ///< The hash of what is stored of it.
  std::uint64_t stamp = 0;  ///< Of its file.
  UsedVariables variables;
  bool unsettled = false;  ///< The same text may give another result next time, so each load reads it.

  std::vector<Job> jobs;       ///< In force.
  std::vector<Job> followers;  ///< Those of them with an `after` trigger.
  Problems problems;
  std::vector<InvalidJob> invalid;
};

constexpr std::string_view settings_source = "settings";
std::string added_source_of(std::string_view job);
/// The name of the job, if the source is an added one.
std::optional<std::string_view> added_job_of(std::string_view source);
std::string source_of(const Job& job);

/// What is stored of a source: enough to rebuild its jobs in force from the stored settings alone.
struct StoredText {
  Instant first_seen;
  UsedVariables variables;
  std::optional<Words> frozen;  ///< The jobs in force, if they are not just those of `text`.
  std::string text;
};

/// A line of JSON, and the text as one LZ4 block: packing it takes less time than the disk would for the whole.
std::string encode_row(const StoredText& stored);
Result<StoredText> decode_row(std::string_view bytes);

struct JobsByName {
  using is_transparent = void;
  static std::string_view name(const Job& job) { return job.name(); }
  static std::string_view name(std::string_view text) { return text; }
  std::size_t operator()(const auto& key) const { return absl::HashOf(name(key)); }
  bool operator()(const auto& a, const auto& b) const { return name(a) == name(b); }
};
using JobSet = absl::flat_hash_set<Job, JobsByName, JobsByName>;
using Sources = std::map<std::string, Source, std::less<>>;

struct SettingsState {
  std::shared_ptr<const Settings> settings = std::make_shared<Settings>();
  std::optional<std::uint64_t> hash;  ///< Of the last good text, if there has been one.
  UsedVariables variables;
};

struct CatalogState {
  Environment environment;
  SettingsState settings;
  Problems general_problems;  ///< Of the settings and the folders.
  Sources sources;
  JobSet jobs;
  std::set<std::string> notable;              ///< The sources that have problems or followers.
  std::map<std::string, std::int64_t> owned;  ///< How many jobs each user named by `access` has.
};

struct CatalogEdit {
  SettingsState settings;
  Problems general_problems;
  Sources written;
  std::set<std::string, std::less<>> deleted;
  JobSet jobs;  ///< Those of `written`.
  std::vector<std::pair<std::string, std::uint64_t>> stamps;

  bool touches(std::string_view source) const { return written.contains(source) || deleted.contains(source); }
};

/// The job of that name once `edit` is made.
Job find_after(const CatalogState& state, const CatalogEdit& edit, std::string_view name);

/// All that is wrong once `edit` is made: the errors, then the first warnings.
Problems problems_after(const CatalogState& state, const CatalogEdit& edit, Severity missing_leader = Severity::error);

/// A problem for each job that `source` follows and nobody defines.
void report_missing_leaders(const CatalogState& state, const CatalogEdit& edit, const Source& source, Severity severity,
                            Problems& problems);

}  // namespace schedulerd
