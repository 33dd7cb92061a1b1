#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "common/base/time.hpp"

namespace schedulerd {

using RunId = std::int64_t;

/// One attempt of one run.
struct RunKey {
  RunId id = 0;
  int attempt = 1;
  auto operator<=>(const RunKey&) const = default;
};

// The store holds the numbers of these two: add at the end.
enum class Outcome : std::uint8_t {
  waiting,
  running,
  succeeded,
  failed,
  timed_out,
  killed,
  launch_failed,
  lost,
  skipped,
  missed,
  rejected,
};
enum class Cause : std::uint8_t { schedule, misfire, boot, after, manual, submit, hook };

std::string_view name_of(Outcome outcome);
std::string_view name_of(Cause cause);
bool is_open(Outcome outcome);     ///< Waiting or running.
bool is_failure(Outcome outcome);  ///< Failed, timed out, not launched, rejected or lost.

/// An attempt, or neighbouring due times that did not run for the same reason.
struct Record {
  RunKey key;
  std::string job;
  Cause cause = Cause::schedule;
  Instant due;                      ///< Jitter included. The same for each attempt of a run.
  std::optional<Instant> last_due;  ///< If `count` is above 1.
  std::int64_t count = 1;
  std::optional<Instant> started;
  std::optional<Instant> finished;
  Outcome outcome = Outcome::waiting;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string reason;
  std::optional<Duration> cpu_time;
  std::optional<std::int64_t> peak_memory;  ///< Bytes.
  std::int64_t output_bytes = 0;            ///< As written, before any cut.
  std::string node;                         ///< The host that ran a cluster job.

  bool operator==(const Record&) const = default;
};

/// As the socket and `--json` give it.
Json to_json(const Record& record);

/// Appends the text of `to_json`, without building the object.
void dump_to(const Record& record, std::string& out);

/// "succeeded in 12m", "failed, exit 23", "timed out after 2h", "missed 5 times: the daemon was not running".
std::string describe(const Record& record);

/// How the runner saw an attempt end.
struct Ending {
  enum class Kind : std::uint8_t {
    exited,         ///< By itself, with `exit_code` or `signal`.
    timed_out,      ///< After its timeout had passed.
    stopped,        ///< After a request to stop it.
    launch_failed,  ///< It never reached its program.
    lost,           ///< Its end is unknown.
  };
  Kind kind = Kind::exited;
  std::optional<Instant> started;
  Instant finished;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string reason;  ///< Why a launch failed, or what else there is to tell, such as "out of memory".
  std::optional<Duration> cpu_time;
  std::optional<std::int64_t> peak_memory;
  std::int64_t output_bytes = 0;
  std::string output_tail;  ///< At most 8 KiB.
};

/// An attempt that the runner has been given and has not been told to forget.
struct KnownRun {
  RunKey key;
  std::string job;
  Instant due;
  std::optional<Instant> started;
};

}  // namespace schedulerd
