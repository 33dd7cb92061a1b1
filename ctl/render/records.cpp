#include "ctl/render/records.hpp"

#include <fmt/core.h>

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

/// `describe`, with what sets this run apart.
std::string describe_with_marks(const Record& record) {
  std::string marks;
  if (record.cause == Cause::misfire) {
    marks = "made up";
  } else if (record.cause != Cause::schedule && record.cause != Cause::submit) {
    marks = name_of(record.cause);
  }
  if (record.key.attempt > 1) marks += fmt::format("{}attempt {}", marks.empty() ? "" : ", ", record.key.attempt);
  return marks.empty() ? describe(record) : fmt::format("{} ({})", describe(record), marks);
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
  return describe_with_marks(record) + (record.node.empty() ? "" : " on " + record.node);
}

RecordTable::RecordTable(Style style)
    : style_(style),
      table_({{"RUN"}, {"JOB", 12}, {"NODE", 8}, {"TIME"}, {.title = "WHEN", .spare = true}, {"OUTCOME", 24}}) {}

void RecordTable::add(const Record& record) {
  const Instant time = record.started.value_or(record.due);
  table_.add({{std::to_string(record.key.id)},
              {style_.names_job ? std::string_view{record.job} : ""},
              {record.node},
              {style_.zone ? style_.zone->format(time) : local_time(time, Zone{})},
              {style_.now ? relative(time, *style_.now) : ""},
              {describe_with_marks(record), tone_of(record.outcome)}});
}

}  // namespace schedulerd::ctl
