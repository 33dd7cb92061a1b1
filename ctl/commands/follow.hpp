#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/job/record.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {

constexpr Option wait_option{"--wait", "", "Print the run's output, and exit with its status"};

using OutputSink = std::function<void(std::string_view bytes)>;

/// Gives a run's output to `sink` as it is written, each byte once even if the daemon restarts, and returns its final
/// record. `place` holds the parameters of the method `logs` that say where to start.
Json follow_run(Invocation& call, Json::Object place, const OutputSink& sink);

/// The bytes of an `output` notification.
std::string output_in(const Json& notification);

/// Streams the run's output, to stderr under `--json`, and gives `status_of_run`.
int await_run(Invocation& call, std::int64_t run);

/// Waits until all these runs have ended, even if the daemon restarts.
Json final_records(Invocation& call, const Json::Array& runs);

/// 0 if it succeeded or still may. Else says what became of it, and gives its exit code, 128 plus its signal, or 1.
int status_of_run(const Record& record);

/// That of the first that did not succeed.
int status_of_runs(const Json& records);

void complain_of_lost_daemon();

}  // namespace schedulerd::ctl
