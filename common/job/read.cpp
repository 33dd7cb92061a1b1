#include "common/job/read.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_key_bytes = 1024;

const Defaults& defaults_of(const ReadContext& context) { return or_none(context.defaults.get()); }

void read_draft(const Value& object, const Table<Draft>& fields, Draft& draft,
                std::initializer_list<std::string_view> other_keys) {
  read_members(object, fields, draft, other_keys);
  if (draft.action && object.has("http") && object.has("command")) {
    object.member("http").fail({R"(there is also a "command")", "keep one of the two"});
  }
}

/// Fills in what follows from several fields, other than those of time.
void complete(Draft& draft, const Value& object) {
  if (!draft.action && !object.has("command") && !object.has("http")) {
    object.member("command").fail({"there is nothing to run", R"(add "command" or "http")"});
  }
  if (!draft.action) draft.action.emplace();
  for (std::size_t event = 0; event < hook_lists.size(); ++event) {
    for (Hook& hook : draft.*hook_lists.at(event)) {
      hook.event = static_cast<HookEvent>(event);
      draft.hooks.push_back(std::move(hook));
    }
  }
  const bool is_http = std::holds_alternative<HttpRequest>(*draft.action);
  if (is_http && !draft.timeout && !object.reading().frozen) draft.timeout = 1min;
}

Job job_of(const Draft& draft, const Schedule& schedule, const std::string& source, Instant first_seen,
           const Job& like = {}) {
  const ProfileView profile{schedule.triggers, draft.tags, draft, draft, source, first_seen};
  return {{draft.name, draft.description, schedule.crons, *draft.action, profile}, like};
}

void check_cluster_job(const Draft& draft, const Value& object) {
  const ReadContext& context = object.reading().context;
  if (context.vocabulary && !context.vocabulary->has_cluster && context.owner.empty()) {
    object.member("scope").refuse({R"(the settings have no "cluster")", R"(add one, or set "scope" to "host")"});
  }
  if (draft.overlap != Overlap::allow && !draft.timeout && !object.has("timeout")) {
    object.member("timeout").refuse(
        {"a cluster job that may not overlap needs one, or a dead host would block it for good",
         R"(add "timeout", or "overlap": "allow")"});
  }
}

/// Each of these multiplies the work that one job is to the daemon, which all users share.
void bound_work(const Policy& policy, const Schedule& schedule, const std::string& owner, const Value& object) {
  constexpr std::size_t most_triggers = 16;
  constexpr std::size_t most_exclusions = 64;
  constexpr std::size_t most_hooks = 8;
  const auto fail_if = [&](bool asked, std::string_view limit, const char* remedy) {
    if (asked) object.fail({fmt::format("a job of {} {}", in_quotes(owner), limit), remedy});
  };
  std::size_t exclusions = 0;
  double due_each_second = 0;
  for (const Trigger& trigger : schedule.triggers) {
    exclusions += trigger.exclude.size();
    if (trigger.interval > Duration{}) due_each_second += 1.0s / trigger.interval;
  }
  fail_if(schedule.triggers.size() > most_triggers, fmt::format("has at most {} triggers", most_triggers),
          "split it up");
  fail_if(exclusions > most_exclusions, fmt::format("has at most {} exclusions in all its triggers", most_exclusions),
          "join days into ranges");
  fail_if(policy.hooks.size() > most_hooks, fmt::format("has at most {} hooks", most_hooks),
          "let one script do the work of several");
  fail_if(due_each_second > 10.5, "is due at most ten times a second", "give it an interval of 100ms or more");
}

/// Gives a job of a user named by `access` their names, account and pool, and refuses whatever would give them more.
void confine(Draft& draft, Schedule& schedule, const std::string& owner, const Value& object) {
  const auto refuse_if = [&](bool asked, std::string_view key, std::string_view why) {
    if (asked)
      object.member(key).refuse({fmt::format("the jobs of {} {}", in_quotes(owner), why), "leave the key out"});
  };
  refuse_if(!draft.user.empty() && draft.user != owner, "user", "run as that user");
  refuse_if(!draft.group.empty(), "group", "run with that user's groups");
  refuse_if(draft.nice < 0, "nice", "cannot raise their priority");
  refuse_if(draft.inherit_environment, "inheritEnvironment", "do not get the daemon's environment");
  refuse_if(!draft.pool.empty(), "pool", "run in that user's own pool");
  refuse_if(draft.scope != Scope::host, "scope", "run on this host only");
  bound_work(draft, schedule, owner, object);
  draft.user = owner;
  draft.pool = pool_of(owner);
  draft.name = owner + "/" + draft.name;
  for (Trigger& trigger : schedule.triggers) {
    if (trigger.kind == TriggerKind::after) trigger.after_job = owner + "/" + trigger.after_job;
  }
}

/// Only of the job's own fields: `defaults` may well suit some of their jobs and not others.
void warn_of_idle_fields(const Draft& draft, const Value& object) {
  const auto warn_if = [&](bool idle, std::string_view key, const char* unless) {
    if (idle && object.has(key))
      object.member(key).warn({fmt::format("it has no effect without {}", unless), "add that, or remove this"});
  };
  warn_if(draft.max_instances != 16 && draft.overlap != Overlap::allow, "maxInstances", R"("overlap": "allow")");
  warn_if(draft.misfire_limit != 100 && draft.misfire != Misfire::all, "misfireLimit", R"("misfire": "all")");
  warn_if(draft.start_timeout && draft.pool.empty(), "startTimeout", R"(a "pool")");
  const bool no_shell_text = !std::holds_alternative<ShellText>(*draft.action) && draft.hooks.empty();
  warn_if(!draft.shell.empty() && no_shell_text, "shell", R"(a "command" that is a string)");
}

void name_by_default(Draft& draft, const Value& object) {
  if (!draft.name.empty() || object.has("name")) return;
  const std::string& name = object.reading().context.default_name;
  if (name.empty()) return object.member("name").refuse({"the job has no name", R"(add "name")"});
  if (const Status valid = check_job_name(name); !valid) {
    return object.member("name").refuse({valid.error().message, R"(add a "name", or rename the file)"});
  }
  draft.name = name;
}

Job read_object(const Json& json, Reading reading, const Job& like = {}) {
  const Value object{json, reading};
  if (!json.if_object()) {
    object.wrong_type("a job", R"(write it like {"name": "dump", "cron": "30 2 * * *", "command": "dump"})");
    return {};
  }
  const std::size_t first_problem = reading.problems.size();
  const Defaults& defaults = defaults_of(reading.context);
  Draft draft = defaults.draft;
  read_draft(object, job_fields(), draft, {"$schema"});
  name_by_default(draft, object);
  const bool named = !draft.name.empty();
  complete(draft, object);
  Schedule schedule = resolve_triggers(static_cast<Timing&&>(draft), defaults.timing, draft.scope, object);
  if (draft.scope == Scope::cluster) check_cluster_job(draft, object);
  if (!reading.context.owner.empty()) confine(draft, schedule, reading.context.owner, object);
  warn_of_idle_fields(draft, object);
  for (Problem& problem : std::span{reading.problems}.subspan(first_problem)) problem.job = named ? draft.name : "";
  return reading.errors == 0 ? job_of(draft, schedule, reading.context.source, reading.context.first_seen, like)
                             : Job{};
}

Error first_error(const Problems& problems) { return std::ranges::find_if(problems, &Problem::is_error)->error(); }

void refuse_triggers(const Value& task) {
  for (const auto& [key, value] : task.json().members()) {
    const auto is_key = [&name = key](const FieldInfo& field) {
      return field.name == name || field.other_name == name;
    };
    if (key == "at" || key == "zone" || value.is_null() || std::ranges::none_of(when_fields(), is_key)) continue;
    task.member(key, value)
        .fail({"a submission runs once and has no schedule", R"(use "in" or "at", or add it as a job)"});
  }
}

void read_due_time(const Value& task, Zone zone, Submission& submission) {
  if (task.has("in") && task.has("at")) {
    task.member("at").fail({R"(there is also an "in")", "keep one of the two"});
  } else if (task.has("in")) {
    submission.due += DurationForm::read(task.member("in")).value_or(0s);
  } else if (task.has("at")) {
    const Value at = task.member("at");
    const std::optional<std::string> text = at.filled_text(R"("2027-03-01 09:00")");
    if (text) submission.due = at.checked(parse_time(*text, zone, submission.due, Tense::future)).value_or(Instant{});
    submission.elapsed = false;
  }
}

std::string read_key(const Value& task) {
  if (!task.has("key")) return "";
  std::string key = ScalarForm::read(task.member("key")).value_or("");
  if (key.size() > max_key_bytes) task.member("key").fail({"it is longer than 1024 bytes", "use a hash of it"});
  return key;
}

/// A task's `at` is a time as on the command line, so it is not read as a job's.
const Table<Draft>& task_fields() {
  static const Table<Draft> table = [] {
    Table<Draft> fields = job_fields();
    std::ranges::find(fields, "at", &FieldInfo::name)->read = [](const Value&, Draft&) {};
    return fields;
  }();
  return table;
}

}  // namespace

const Defaults& or_none(const Defaults* defaults) {
  static const Defaults none{};
  return defaults != nullptr ? *defaults : none;
}

std::string pool_of(std::string_view owner) { return fmt::format("{}/pool", owner); }

std::vector<Duration> standard_delay_levels() {
  return {1s, 5s, 10s, 30s, 1min, 2min, 3min, 4min, 5min, 6min, 7min, 8min, 9min, 10min, 20min, 30min, 1h, 2h};
}

Job read_job(const Json& object, const ReadContext& context, Problems& problems, const Job& like) {
  return read_object(object, {context, problems}, like);
}

Result<Job> read_job(const Json& object, const ReadContext& context) {
  Problems problems;
  if (Job job = read_job(object, context, problems)) return job;
  return first_error(problems);
}

Result<Job> read_frozen_job(const Json& object, const ReadContext& context) {
  Problems problems;
  if (Job job = read_object(object, {context, problems, true})) return job;
  return first_error(problems);
}

std::shared_ptr<const Defaults> read_defaults(const Json& object, const ReadContext& context, Problems& problems) {
  Reading reading{context, problems};
  const Value document{object, reading};
  const Value value = document.member("defaults", object);
  auto defaults = std::make_shared<Defaults>(defaults_of(context));
  read_draft(value, job_fields(), defaults->draft, {});
  if (value.has("name")) value.member("name").fail({"jobs cannot share a name", "give each job its own"});
  layer(defaults->draft, defaults->timing);
  defaults->timing = std::exchange<Timing>(defaults->draft, {});
  defaults->bytes += object.dump().size();
  defaults->values += count_values(object);
  return reading.errors == 0 ? defaults : nullptr;
}

Result<Submission> read_submission(const Json& task, const ReadContext& context, Instant now) {
  Problems problems;
  Reading reading{context, problems};
  const Value object{task, reading};
  const Defaults& defaults = defaults_of(context);
  Draft draft = defaults.draft;
  draft.name = "submit";
  draft.pool.clear();
  draft.enabled = true;
  draft.scope = Scope::host;
  refuse_triggers(object);
  read_draft(object, task_fields(), draft, {"in", "key"});
  if (draft.scope != Scope::host) object.member("scope").fail({"a submission runs on this host", "leave the key out"});
  if (!draft.enabled) object.member("enabled").fail({"a submission cannot be disabled", "leave the key out"});
  if (draft.pool.empty() && context.owner.empty()) draft.pool = submit_pool;

  Submission submission{.due = now, .key = read_key(object)};
  read_due_time(object, draft.zone.value_or(defaults.timing.zone.value_or(Zone{})), submission);
  complete(draft, object);
  Schedule none;
  if (!context.owner.empty()) confine(draft, none, context.owner, object);
  if (reading.errors > 0) {
    for (Problem& problem : problems) problem.file.clear();
    return first_error(problems);
  }
  submission.job = job_of(draft, none, std::string{submitted_source}, {});
  return submission;
}

}  // namespace schedulerd
