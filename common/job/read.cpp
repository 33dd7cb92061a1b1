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

/// Takes all but its timing out of `draft`.
Definition assemble(Draft& draft, const Value& object) {
  const ReadContext& context = object.reading().context;
  if (!draft.action && !object.has("command") && !object.has("http")) {
    object.member("command").fail({"there is nothing to run", R"(add "command" or "http")"});
  }
  for (std::size_t event = 0; event < hook_lists.size(); ++event) {
    for (Hook& hook : draft.*hook_lists.at(event)) {
      hook.event = static_cast<HookEvent>(event);
      draft.hooks.push_back(std::move(hook));
    }
  }
  const bool is_http = draft.action && std::holds_alternative<HttpRequest>(*draft.action);
  if (is_http && !draft.timeout && !object.reading().frozen) draft.timeout = 1min;
  return {.name = std::move(draft.name),
          .description = std::move(draft.description),
          .action = std::move(draft.action).value_or(Action{}),
          .profile = {.tags = std::move(draft.tags),
                      .process = std::move(static_cast<Process&>(draft)),
                      .policy = std::move(static_cast<Policy&>(draft)),
                      .source = context.source,
                      .first_seen = context.first_seen}};
}

void check_cluster_job(const Definition& definition, const Value& object) {
  const ReadContext& context = object.reading().context;
  if (context.vocabulary && !context.vocabulary->has_cluster && context.owner.empty()) {
    object.member("scope").refuse({R"(the settings have no "cluster")", R"(add one, or set "scope" to "host")"});
  }
  if (definition.profile.policy.overlap != Overlap::allow && !definition.profile.process.timeout &&
      !object.has("timeout")) {
    object.member("timeout").refuse(
        {"a cluster job that may not overlap needs one, or a dead host would block it for good",
         R"(add "timeout", or "overlap": "allow")"});
  }
}

/// Each of these multiplies the work that one job is to the daemon, which all users share.
void bound_work(const Profile& profile, const std::string& owner, const Value& object) {
  constexpr std::size_t most_triggers = 16;
  constexpr std::size_t most_exclusions = 64;
  constexpr std::size_t most_hooks = 8;
  const auto fail_if = [&](bool asked, std::string_view limit, const char* remedy) {
    if (asked) object.fail({fmt::format("a job of {} {}", in_quotes(owner), limit), remedy});
  };
  std::size_t exclusions = 0;
  double due_each_second = 0;
  for (const Trigger& trigger : profile.triggers) {
    exclusions += trigger.exclude.size();
    if (trigger.interval > Duration{}) due_each_second += 1.0s / trigger.interval;
  }
  fail_if(profile.triggers.size() > most_triggers, fmt::format("has at most {} triggers", most_triggers),
          "split it up");
  fail_if(exclusions > most_exclusions, fmt::format("has at most {} exclusions in all its triggers", most_exclusions),
          "join days into ranges");
  fail_if(profile.policy.hooks.size() > most_hooks, fmt::format("has at most {} hooks", most_hooks),
          "let one script do the work of several");
  fail_if(due_each_second > 10.5, "is due at most ten times a second", "give it an interval of 100ms or more");
}

/// Gives a job of a user named by `access` their names, account and pool, and refuses whatever would give them more.
void confine(Definition& definition, const std::string& owner, const Value& object) {
  Process& process = definition.profile.process;
  Policy& policy = definition.profile.policy;
  const auto refuse_if = [&](bool asked, std::string_view key, std::string_view why) {
    if (asked)
      object.member(key).refuse({fmt::format("the jobs of {} {}", in_quotes(owner), why), "leave the key out"});
  };
  refuse_if(!process.user.empty() && process.user != owner, "user", "run as that user");
  refuse_if(!process.group.empty(), "group", "run with that user's groups");
  refuse_if(process.nice < 0, "nice", "cannot raise their priority");
  refuse_if(process.inherit_environment, "inheritEnvironment", "do not get the daemon's environment");
  refuse_if(!policy.pool.empty(), "pool", "run in that user's own pool");
  refuse_if(policy.scope != Scope::host, "scope", "run on this host only");
  bound_work(definition.profile, owner, object);
  process.user = owner;
  policy.pool = pool_of(owner);
  definition.name = owner + "/" + definition.name;
  for (Trigger& trigger : definition.profile.triggers) {
    if (trigger.kind == TriggerKind::after) trigger.after_job = owner + "/" + trigger.after_job;
  }
}

/// Only of the job's own fields: `defaults` may well suit some of their jobs and not others.
void warn_of_idle_fields(const Definition& definition, const Value& object) {
  const Policy& policy = definition.profile.policy;
  const auto warn_if = [&](bool idle, std::string_view key, const char* unless) {
    if (idle && object.has(key))
      object.member(key).warn({fmt::format("it has no effect without {}", unless), "add that, or remove this"});
  };
  warn_if(policy.max_instances != 16 && policy.overlap != Overlap::allow, "maxInstances", R"("overlap": "allow")");
  warn_if(policy.misfire_limit != 100 && policy.misfire != Misfire::all, "misfireLimit", R"("misfire": "all")");
  warn_if(policy.start_timeout && policy.pool.empty(), "startTimeout", R"(a "pool")");
  const bool no_shell_text = !std::holds_alternative<ShellText>(definition.action) && policy.hooks.empty();
  warn_if(!definition.profile.process.shell.empty() && no_shell_text, "shell", R"(a "command" that is a string)");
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

Job read_object(const Json& json, Reading reading) {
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
  Definition definition = assemble(draft, object);
  resolve_triggers(std::move(draft), defaults.timing, object, definition);
  if (definition.profile.policy.scope == Scope::cluster) check_cluster_job(definition, object);
  if (!reading.context.owner.empty()) confine(definition, reading.context.owner, object);
  warn_of_idle_fields(definition, object);
  for (Problem& problem : std::span{reading.problems}.subspan(first_problem))
    problem.job = named ? definition.name : "";
  return reading.errors == 0 ? Job{definition} : Job{};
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

Job read_job(const Json& object, const ReadContext& context, Problems& problems) {
  return read_object(object, {context, problems});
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
  Definition definition = assemble(draft, object);
  if (!context.owner.empty()) confine(definition, context.owner, object);
  if (reading.errors > 0) {
    for (Problem& problem : problems) problem.file.clear();
    return first_error(problems);
  }
  definition.profile.source = submitted_source;
  definition.profile.first_seen = {};
  submission.job = Job{definition};
  return submission;
}

}  // namespace schedulerd
