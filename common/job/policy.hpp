#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/job/process.hpp"

namespace schedulerd {

enum class OnError : std::uint8_t { carry_on, pause };
enum class Overlap : std::uint8_t { skip, queue, replace, allow };
enum class Misfire : std::uint8_t { skip, once, all };
enum class Scope : std::uint8_t { host, cluster };
enum class HookEvent : std::uint8_t { failure, success, recovery, output };

struct Mail {
  Words recipients;
  bool operator==(const Mail&) const = default;
};

struct Hook {
  HookEvent event = HookEvent::failure;
  std::variant<Action, Mail> delivery;
  int after = 1;  ///< The streak that it waits for.
  Duration at_most_every{};
  Duration timeout = 1min;
  bool operator==(const Hook&) const = default;
};

struct Retry {
  int attempts = 1;              ///< Counts the first.
  std::vector<Duration> delays;  ///< Not empty if there are several attempts. The last one repeats.
  bool operator==(const Retry&) const = default;
};

/// When a due time may run, and what follows from its outcome.
struct Policy {
  bool enabled = true;
  OnError on_error = OnError::carry_on;
  std::vector<int> success_exit_codes{0};
  std::optional<Overlap> overlap;  ///< Unset: `queue` for a `fixed_rate` trigger, else `skip`.
  int max_instances = 16;
  std::optional<Misfire> misfire;  ///< Unset: `skip` for a `cron` trigger, else `once`.
  std::optional<Duration> misfire_grace;
  int misfire_limit = 100;
  Retry retry;
  std::string pool;
  std::optional<Duration> start_timeout;
  std::vector<Hook> hooks;
  std::optional<Duration> expect_success_every;
  Scope scope = Scope::host;

  bool operator==(const Policy&) const = default;
};

struct PoolSize {
  std::int64_t limit = 1;
  std::int64_t queue = 100'000;
  bool operator==(const PoolSize&) const = default;
};

using PoolSizes = std::map<std::string, PoolSize, std::less<>>;

}  // namespace schedulerd
