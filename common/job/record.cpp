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
  const auto took = [&](const char* word) -> std::string {
    if (!record.started || !record.finished) return "";
    return word + format_roughly(std::max(*record.finished - *record.started, Duration{}));
  };
  switch (record.outcome) {
    case Outcome::succeeded: return "succeeded" + took(" in ");
    case Outcome::failed: return "failed" + describe_exit(record);
    case Outcome::timed_out: return "timed out" + took(" after ");
    case Outcome::killed: return "killed" + took(" after ");
    case Outcome::launch_failed: return "launch failed";
    default:
      return record.count > 1 ? fmt::format("{} {} times", name_of(record.outcome), record.count)
                              : std::string{name_of(record.outcome)};
  }
}

template <typename Take>
void for_each_member(const Record& record, const Take& take) {
  take("id", record.key.id);
  take("job", record.job);
  take("cause", name_of(record.cause));
  take("attempt", record.key.attempt);
  take("due", record.due);
  take("started", record.started);
  take("finished", record.finished);
  take("outcome", name_of(record.outcome));
  take("exitCode", record.exit_code);
  take("signal", record.signal);
  take("reason", record.reason.empty() ? std::nullopt : std::optional<std::string_view>{record.reason});
  take("count", record.count);
  take("lastDue", record.last_due);
  const std::optional<std::chrono::duration<double>> cpu_time = record.cpu_time;
  take("cpuSeconds", cpu_time ? std::optional{cpu_time->count()} : std::nullopt);
  take("peakMemoryBytes", record.peak_memory);
  take("outputBytes", record.output_bytes);
  if (!record.node.empty()) take("node", record.node);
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
  for_each_member(record, [&](std::string_view key, Json value) { members.emplace_back(key, std::move(value)); });
  return members;
}

void dump_to(const Record& record, std::string& out) {
  char separator = '{';
  for_each_member(record, [&](std::string_view key, const Json& value) {
    out += std::exchange(separator, ',');
    out += '"';
    out.append(key).append("\":");
    value.dump_to(out);
  });
  out += '}';
}

std::string describe(const Record& record) {
  return record.reason.empty() ? describe_outcome(record) : describe_outcome(record) + ": " + record.reason;
}

}  // namespace schedulerd
