#include "common/job/record.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

namespace schedulerd {
namespace {

std::string describe_exit(const Record& record) {
  if (record.exit_code) return fmt::format(", exit {}", *record.exit_code);
  if (!record.signal) return "";
  const char* name = ::sigabbrev_np(*record.signal);
  return name != nullptr ? fmt::format(", signal {}", name) : fmt::format(", signal {}", *record.signal);
}

std::string describe_outcome(const Record& record) {
  const auto took = [&](std::string_view word) -> std::string {
    if (!record.started || !record.finished) return "";
    return fmt::format(" {} {}", word, format_roughly(std::max(*record.finished - *record.started, Duration{})));
  };
  switch (record.outcome) {
    case Outcome::succeeded:
      return "succeeded" + took("in");
    case Outcome::failed:
      return "failed" + describe_exit(record);
    case Outcome::timed_out:
      return "timed out" + took("after");
    case Outcome::killed:
      return "killed" + took("after");
    case Outcome::launch_failed:
      return "launch failed";
    default:
      return record.count > 1 ? fmt::format("{} {} times", name_of(record.outcome), record.count)
                              : std::string{name_of(record.outcome)};
  }
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  static constexpr std::array<std::string_view, 11> names{"waiting",  "running", "succeeded",    "failed",
                                                          "timedOut", "killed",  "launchFailed", "lost",
                                                          "skipped",  "missed",  "rejected"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Cause cause) {
  static constexpr std::array<std::string_view, 7> names{"schedule", "misfire", "boot", "after",
                                                         "manual",   "submit",  "hook"};
  return names.at(static_cast<std::size_t>(cause));
}

bool is_open(Outcome outcome) { return outcome == Outcome::waiting || outcome == Outcome::running; }

bool is_failure(Outcome outcome) {
  return outcome == Outcome::failed || outcome == Outcome::timed_out || outcome == Outcome::launch_failed ||
         outcome == Outcome::rejected || outcome == Outcome::lost;
}

Json to_json(const Record& record) {
  Json::Object members;
  members.reserve(17);
  members.emplace_back("id", record.key.id);
  members.emplace_back("job", record.job);
  members.emplace_back("cause", name_of(record.cause));
  members.emplace_back("attempt", record.key.attempt);
  members.emplace_back("due", record.due);
  members.emplace_back("started", record.started);
  members.emplace_back("finished", record.finished);
  members.emplace_back("outcome", name_of(record.outcome));
  members.emplace_back("exitCode", record.exit_code);
  members.emplace_back("signal", record.signal);
  members.emplace_back("reason", record.reason.empty() ? Json{} : Json{record.reason});
  members.emplace_back("count", record.count);
  members.emplace_back("lastDue", record.last_due);
  members.emplace_back("cpuSeconds",
                       record.cpu_time ? Json{std::chrono::duration<double>{*record.cpu_time}.count()} : Json{});
  members.emplace_back("peakMemoryBytes", record.peak_memory);
  members.emplace_back("outputBytes", record.output_bytes);
  if (!record.node.empty()) members.emplace_back("node", record.node);
  return members;
}

std::string describe(const Record& record) {
  return record.reason.empty() ? describe_outcome(record) : describe_outcome(record) + ": " + record.reason;
}

}  // namespace schedulerd
