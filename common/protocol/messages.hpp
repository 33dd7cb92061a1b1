#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/result.hpp"
#include "common/job/process.hpp"
#include "common/job/record.hpp"

/// What the daemon and the runner say to each other. `rendezvous.hpp` tells how they meet.
///
/// After an upgrade an old runner meets a new daemon, so add fields and messages only at the end: a reader skips
/// those that it does not know, and leaves at their defaults those that it was not sent.
namespace schedulerd::protocol {

/// Raised with each addition, so that a daemon can tell what its runner would overlook.
constexpr int current_version = 1;

/// From the runner, first on each connection. The `Ended` of each of `runs` that has finished follows at once.
struct Hello {
  int version = current_version;
  /// If it is the one that a `Start` was sent to, and that run is not in `runs`, the run never started. It passes
  /// from a runner that leaves in good order to the next one in the same boot.
  std::string incarnation;
  std::vector<KnownRun> runs;
  bool cgroups = false;  ///< Without them a run is its process group, and `limits` fail the launch.
};

/// To the runner. Ignored if it knows the key. Answered by `Started` and `Ended`, or by `Ended` alone.
struct Start {
  RunKey key;
  std::string job;
  Instant due;
  Action action;
  Process process;
  std::int64_t output_limit = 1 << 20;
  std::string control_socket;  ///< For `SCHEDULERD_SOCKET`.
  /// The daemon's environment, if the run is to inherit it: by `inherit_environment`, or under `--container`. The
  /// runner goes by this field alone, and leaves out what systemd meant for the daemon, such as `NOTIFY_SOCKET`.
  NamedValues inherited;
  /// Since the boot: when the timeout passes at the latest, as the lock of a cluster job then runs out.
  std::optional<Duration> end_by;
};

/// To the runner: stop a run, by TERM and CONT, then KILL after its `kill_grace`. Ignored unless the run is live.
struct Signal {
  RunKey key;
};

/// From the runner: the run has reached its program.
struct Started {
  RunKey key;
  Instant at;
};

/// From the runner, which keeps the ending, on disk while it has no daemon, and repeats it until it gets an `Ack`.
struct Ended {
  RunKey key;
  Ending ending;
};

/// To the runner: the ending is stored, so forget the key. Ignored unless the run has ended.
struct Ack {
  RunKey key;
};

/// From the runner, which has no log of its own: trouble that belongs to no run. One that comes in place of `Hello`
/// says why the runner could not start.
struct Warning {
  std::string text;
};

using Message = std::variant<Hello, Start, Signal, Started, Ended, Ack, Warning>;

/// Appends `message` to `out` as one frame.
void encode(const Message& message, std::string& out);

/// Cuts a stream of bytes into messages.
class MessageReader {
 public:
  void feed(std::string_view bytes);

  /// The next message, or nothing until more is fed. After an error the stream is of no further use.
  Result<std::optional<Message>> next();

  /// The number of bytes that were fed and have not come out as messages.
  [[nodiscard]] std::size_t unread() const { return bytes_.size() - taken_; }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
};

/// What `schedulerd-http` reads from its standard input.
[[nodiscard]] std::string encode_request(const HttpRequest& request);
Result<HttpRequest> decode_request(std::string_view bytes);

/// If its request fails, `schedulerd-http` exits with 1 after a last line of this and the reason.
constexpr std::string_view http_failure_prefix = "schedulerd-http: ";

}  // namespace schedulerd::protocol
