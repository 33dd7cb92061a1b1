#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/job/forms.hpp"
#include "common/job/job.hpp"

// A job's fields as they were written, before they are checked against each other.

namespace schedulerd {

struct After {
  std::string job;
  AfterOn on = AfterOn::success;
  bool operator==(const After&) const = default;
};

/// What a job, or an item of its `triggers`, says about time.
struct When {
  // Each of these makes a trigger.
  std::optional<std::string> cron;
  std::optional<Duration> fixed_rate;
  std::optional<Duration> fixed_delay;
  std::optional<Moment> at;
  std::optional<bool> on_boot;
  std::optional<After> after;

  // These qualify one, and are inherited.
  std::optional<Dialect> dialect;
  std::optional<Zone> zone;
  std::optional<Duration> initial_delay;
  std::optional<Moment> start_at;
  std::optional<Moment> end_at;
  std::optional<Duration> jitter;
  std::optional<std::vector<Exclusion>> exclude;

  bool operator==(const When&) const = default;
};

struct Timing : When {
  std::optional<std::vector<When>> triggers;
};

struct Draft : Timing, Process, Policy {
  std::string name;
  std::string description;
  Words tags;
  std::optional<Action> action;
  std::vector<Hook> on_failure;
  std::vector<Hook> on_success;
  std::vector<Hook> on_recovery;
  std::vector<Hook> on_output;
};

/// In the order of `HookEvent`.
inline constexpr std::array hook_lists{&Draft::on_failure, &Draft::on_success, &Draft::on_recovery, &Draft::on_output};

/// A job starts as a copy of `draft` and is read over it. Its timing is kept apart, since what it inherits of that
/// depends on its triggers.
struct Defaults {
  Draft draft;
  Timing timing;
  // How large they are as JSON, with those below.
  std::size_t bytes = 0;
  std::size_t values = 0;
};

/// `defaults`, or empty ones if that is null.
const Defaults& or_none(const Defaults* defaults);

const Table<Draft>& when_fields();
const Table<Draft>& what_fields();
const Table<Draft>& how_fields();
const Table<Draft>& job_fields();  ///< All three.

/// Shell text or words.
struct CommandForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "SHELL-TEXT";
  static std::optional<Action> read(const Value& value);
  static Json write(const Action& action);
  static Json schema();
};

/// A request, or just its URL.
struct HttpForm {
  static constexpr OptionKind kind = OptionKind::json;
  static constexpr std::string_view placeholder = "URL";
  static std::optional<Action> read(const Value& value);
  static Json write(const Action& action);
  static Json schema();
  static std::vector<FieldInfo> parts();
};

Json hooks_schema();

/// Gives `own` what it lacks of `below`, as when one `defaults` object is laid over another.
void layer(Timing& own, const Timing& below);

void check_cron(const std::string& text, const Trigger& trigger, const Value& object);

/// The triggers of a job, and the cron expression of each.
struct Schedule {
  std::vector<Trigger> triggers;
  Words crons;
};

/// `timing` was read from `job`.
Schedule resolve_triggers(Timing&& timing, const Timing& defaults, Scope scope, const Value& job);

/// The inverse.
Timing timing_of(const Job& job, const Timing& defaults);

/// As `read_job`, for the object that `freeze` wrote.
Result<Job> read_frozen_job(const Json& object, const ReadContext& context);

}  // namespace schedulerd
