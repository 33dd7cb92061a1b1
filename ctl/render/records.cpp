#include "ctl/render/records.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <vector>

#include "common/base/text.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

template <typename Enum>
Enum value_named(std::string_view name, Enum last) {
  auto number = static_cast<int>(last);
  while (number > 0 && name_of(static_cast<Enum>(number)) != name) --number;
  return static_cast<Enum>(number);
}

std::optional<int> optional_number(const Json& value) {
  return value.if_integer() ? std::optional<int>{value.integer()} : std::nullopt;
}

std::vector<Column> record_columns(bool with_age) {
  if (with_age) return {{"RUN"}, {"JOB", 12}, {"TIME"}, {"WHEN"}, {"OUTCOME", 20}};
  return {{"RUN"}, {"JOB", 12}, {"TIME"}, {"OUTCOME", 20}};
}

}  // namespace

Record record_from(const Json& json) {
  return {.key = {json["id"].integer(), static_cast<int>(json["attempt"].integer())},
          .job = std::string{json["job"].text()},
          .cause = value_named(json["cause"].text(), Cause::hook),
          .due = instant_of(json["due"]).value_or(Instant{}),
          .count = json["count"].integer(),
          .started = instant_of(json["started"]),
          .finished = instant_of(json["finished"]),
          .outcome = value_named(json["outcome"].text(), Outcome::rejected),
          .exit_code = optional_number(json["exitCode"]),
          .signal = optional_number(json["signal"]),
          .reason = json["reason"].if_bytes().value_or(""),
          .node = std::string{json["node"].text()}};
}

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::succeeded) return Tone::good;
  if (is_open(outcome)) return Tone::busy;
  return is_failure(outcome) ? Tone::bad : Tone::warning;
}

std::string run_title(const Record& record) {
  return fmt::format("run {} of {}", record.key.id, printable(record.job));
}

std::string describe_fully(const Record& record) {
  std::vector<std::string> marks;
  if (record.cause == Cause::misfire) {
    marks.emplace_back("made up");
  } else if (record.cause != Cause::schedule && record.cause != Cause::submit) {
    marks.emplace_back(name_of(record.cause));
  }
  if (record.key.attempt > 1) marks.push_back(fmt::format("attempt {}", record.key.attempt));
  if (!record.node.empty()) marks.push_back("on " + record.node);
  return marks.empty() ? describe(record) : fmt::format("{} ({})", describe(record), absl::StrJoin(marks, ", "));
}

RecordTable::RecordTable(Zone zone, std::optional<Instant> now)
    : zone_(zone), now_(now), table_(record_columns(now.has_value())) {}

void RecordTable::add(const Record& record) {
  const Instant time = record.started.value_or(record.due);
  const std::string id = std::to_string(record.key.id);
  const std::string outcome = describe_fully(record);
  const Tone tone = tone_of(record.outcome);
  if (now_) {
    table_.add({{id}, {record.job}, {local_time(time, zone_)}, {relative(time, *now_)}, {outcome, tone}});
  } else {
    table_.add({{id}, {record.job}, {local_time(time, zone_)}, {outcome, tone}});
  }
}

}  // namespace schedulerd::ctl
