#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/job/read.hpp"

namespace schedulerd {

/// Who may use the daemon besides root and its own user, and how much each of them may have.
struct AccessSettings {
  Words users;
  Words groups;
  std::int64_t max_jobs = 1000;
  std::int64_t max_submissions = 10'000;  ///< Waiting or running.
  std::int64_t max_running = 8;           ///< The limit of each user's pool.

  /// Whether that user is named, or is in a group that is. Asks the user database, which may block.
  bool admits(const std::string& user) const;

  bool operator==(const AccessSettings&) const = default;
};

struct HistorySettings {
  std::int64_t runs_per_job = 1000;
  std::int64_t output_per_run = std::int64_t{1} << 20;
  std::int64_t output_total = std::int64_t{1} << 30;
  Duration keep = 30 * 24h;
  bool operator==(const HistorySettings&) const = default;
};

struct ListenAddress {
  std::string host;  ///< An IPv4 or IPv6 address, without brackets.
  std::uint16_t port = 0;
  bool operator==(const ListenAddress&) const = default;
};

struct MetricsSettings {
  std::optional<ListenAddress> listen;
  bool operator==(const MetricsSettings&) const = default;
};

struct ClusterSettings {
  std::string postgres;  ///< A libpq connection string. May hold a password: never show it.
  std::string node;      ///< Empty for the host's name.
  bool operator==(const ClusterSettings&) const = default;
};

/// The contents of `schedulerd.json`.
struct Settings {
  std::shared_ptr<const Vocabulary> vocabulary = std::make_shared<Vocabulary>();
  std::shared_ptr<const Defaults> defaults;
  AccessSettings access;
  HistorySettings history;
  MetricsSettings metrics;
  std::optional<ClusterSettings> cluster;

  /// For reading a job or task of the daemon's own or, with none of these settings, of a user named by `access`.
  ReadContext context_for(std::string_view owner) const;

  /// The named pools, `submit`, and the pool of each of `access.users` and of `owners`.
  PoolSizes pools(std::span<const std::string> owners = {}) const;
};

/// Appends every error and warning to `problems`. After an error the result is fit only for finding more of them.
Settings read_settings(std::string_view text, const std::string& path, const Environment& environment,
                       Problems& problems);

/// The JSON Schema of the settings file.
Json settings_schema();

/// This process's environment.
std::optional<std::string> process_environment(const std::string& name);

}  // namespace schedulerd
