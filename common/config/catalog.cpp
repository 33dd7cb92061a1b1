#include "common/config/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/config/limits.hpp"
#include "common/config/load.hpp"
#include "common/job/fields.hpp"

namespace schedulerd {
namespace {

void refuse(Plan& plan, std::string_view job, std::string message, std::string remedy) {
  plan.refused = true;
  plan.problems.push_back({.job = std::string{job}, .message = std::move(message), .remedy = std::move(remedy)});
}

void count_owned(CatalogState& state, const Source& source, std::int64_t sign) {
  const std::string owner{source.jobs.empty() ? "" : owner_of(source.jobs.front().name())};
  if (!owner.empty() && (state.owned[owner] += sign) == 0) state.owned.erase(owner);
}

/// Each job of an `add` as a text of its own, so that it can be replaced or removed alone.
Words texts_of(const AddRequest& request, const std::vector<Job>& jobs) {
  const Json document = *parse_json(request.text);
  const Json::Array alone{document};
  const Json::Array& objects = document.if_array() != nullptr ? document.items()
                               : document["jobs"].is_null()   ? alone
                                                              : document["jobs"].items();
  Words texts;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    Json object = objects.at(index);
    if (object["name"].is_null()) {
      std::erase_if(*object.if_object(), [](const Json::Member& member) { return member.first == "name"; });
      object.add("name", jobs[index].name().substr(request.owner.empty() ? 0 : request.owner.size() + 1));
    }
    texts.push_back(Json{}.add("defaults", document["defaults"]).add("jobs", Json::Array{std::move(object)}).dump());
  }
  return texts;
}

void check_addition(const CatalogState& state, const AddRequest& request, const std::vector<Job>& jobs, Plan& plan) {
  std::int64_t owned = state.owned.contains(request.owner) ? state.owned.at(request.owner) : 0;
  JobSet seen;
  for (const Job& job : jobs) {
    const auto present = state.jobs.find(job);
    if (!seen.insert(job).second) refuse(plan, job.name(), "duplicate job name", "rename one of the two");
    if (present == state.jobs.end()) {
      ++owned;
    } else if (present->profile().source != added_source) {
      refuse(plan, job.name(), "it is already defined in " + present->profile().source,
             "edit that file, or choose another name");
    } else if (!request.replace) {
      refuse(plan, job.name(), "it already exists", "use --replace to update it");
    }
  }
  const std::int64_t quota = state.settings.settings->access.max_jobs;
  if (!request.owner.empty() && owned > quota) {
    refuse(plan, "", fmt::format("your quota is {}", counted(quota, "job")), "remove some, or ask for more");
  }
  if (jobs.empty()) refuse(plan, "", "there is no job to add", "");
}

}  // namespace

Catalog::Catalog(Environment environment) : state_(std::make_unique<CatalogState>()) {
  state_->environment = std::move(environment);
}
Catalog::Catalog(Catalog&& other) noexcept = default;
Catalog& Catalog::operator=(Catalog&& other) noexcept = default;
Catalog::~Catalog() = default;

Result<Catalog> Catalog::restore(std::vector<SourceRow> rows, Environment environment) {
  Catalog catalog{std::move(environment)};
  Planner planner{*catalog.state_, {}};
  std::partition(rows.begin(), rows.end(), [](const SourceRow& row) { return row.name == settings_source; });
  for (SourceRow& row : rows) {
    const std::string bytes = std::move(row.bytes);
    const Result<StoredText> stored = decode_row(bytes);
    if (!stored) return stored.error().at("the stored copy of " + printable(row.name));
    if (row.name != settings_source) {
      planner.restore(row.name, *stored, stable_hash(bytes));
      continue;
    }
    Problems problems;
    const auto settings =
        std::make_shared<Settings>(read_settings(stored->text, row.name, environment_of(stored->variables), problems));
    if (!has_errors(problems)) planner.edit().settings = {settings, stable_hash(stored->text), stored->variables};
  }
  catalog.apply(std::move(planner).finish());
  return catalog;
}

Plan Catalog::plan_load(const LoadRequest& request) const {
  Planner planner{*state_, request.now};
  RootOnlyCheck check;
  RootOnlyCheck* const guard = request.root_only ? &check : nullptr;
  if (!load_settings(planner, *state_, fmt::format("{}/{}", request.directory, settings_file_name), guard)) {
    return {.refused = true, .problems = planner.edit().general_problems};
  }
  load_job_files(planner, *state_, request, guard);
  revisit_added_jobs(planner, *state_, request);
  Plan plan = std::move(planner).finish();
  plan.problems = problems_after(*state_, *plan.edit);
  return plan;
}

Plan Catalog::plan_add(const AddRequest& request) const {
  ReadContext context = settings()->context_for(request.owner);
  if (context.environment) context.environment = state_->environment;
  const JobFile contents = read_job_file(request.text, request.file, context);
  Plan refusal{.refused = has_errors(contents.problems), .problems = contents.problems};
  if (!refusal.refused) check_addition(*state_, request, contents.jobs, refusal);
  if (refusal.refused) return refusal;

  Planner planner{*state_, request.now};
  const Words texts = texts_of(request, contents.jobs);
  for (std::size_t index = 0; index < texts.size(); ++index) {
    const std::string_view name = contents.jobs[index].name();
    if (!request.owner.empty() && texts[index].size() > max_user_job_bytes) {
      refuse(planner.plan(), name, fmt::format("it is longer than {} bytes", max_user_job_bytes),
             "put the long part in a file");
    }
    planner.plan().names.emplace_back(name);
    planner.read(added_source_of(name), texts[index], std::string{added_source});
  }
  Plan plan = std::move(planner).finish();
  for (const auto& [name, source] : plan.edit->written) {
    plan.problems.insert(plan.problems.end(), source.problems.begin(), source.problems.end());
    report_missing_leaders(*state_, *plan.edit, source, Severity::error, plan.problems);
  }
  for (Problem& problem : plan.problems) problem.file = request.file;
  plan.refused = has_errors(plan.problems);
  return plan;
}

Plan Catalog::plan_remove(std::span<const std::string> names, Instant now) const {
  Planner planner{*state_, now};
  for (const std::string& name : names) {
    planner.plan().names.push_back(name);
    if (state_->sources.contains(added_source_of(name))) {
      planner.remove(added_source_of(name));
    } else if (const Job job = find(name)) {
      refuse(planner.plan(), name, "it is defined in " + job.profile().source, "take it out of that file, or pause it");
    } else {
      refuse(planner.plan(), name, "there is no such added job", "");
    }
  }
  return std::move(planner).finish();
}

void Catalog::apply(const Plan& plan) {
  CatalogState& state = *state_;
  CatalogEdit& edit = *plan.edit;
  const auto take_out = [&](const std::string& name) {
    const auto old = state.sources.extract(name);
    if (!old) return;
    for (const Job& job : old.mapped().jobs) state.jobs.erase(job);
    count_owned(state, old.mapped(), -1);
    state.notable.erase(name);
  };
  std::ranges::for_each(edit.deleted, take_out);
  for (const auto& entry : edit.written) take_out(entry.first);
  for (const auto& [name, source] : edit.written) {
    if (!source.problems.empty() || !source.followers.empty()) state.notable.insert(name);
    count_owned(state, source, 1);
  }
  if (state.jobs.size() < edit.jobs.size()) state.jobs.swap(edit.jobs);
  state.jobs.merge(edit.jobs);
  state.sources.merge(edit.written);
  for (const auto& [name, stamp] : edit.stamps) state.sources.at(name).stamp = stamp;
  state.settings = edit.settings;
  state.general_problems = edit.general_problems;
}

std::shared_ptr<const Settings> Catalog::settings() const { return state_->settings.settings; }

PoolSizes Catalog::pools() const {
  Words owners;
  for (const auto& entry : state_->owned) owners.push_back(entry.first);
  return settings()->pools(owners);
}

std::vector<Job> Catalog::jobs() const {
  std::vector<Job> jobs;
  jobs.reserve(state_->jobs.size());
  for (const auto& entry : state_->sources) jobs.insert(jobs.end(), entry.second.jobs.begin(), entry.second.jobs.end());
  return jobs;
}

Job Catalog::find(std::string_view name) const { return find_after(*state_, {}, name); }

Problems Catalog::problems() const { return problems_after(*state_, {.general_problems = state_->general_problems}); }

std::vector<InvalidJob> Catalog::invalid_jobs() const {
  std::vector<InvalidJob> invalid;
  for (const std::string& name : state_->notable) {
    for (const InvalidJob& job : state_->sources.at(name).invalid) {
      // Not so the job that holds a name against a duplicate in another file.
      if (const Job holder = find(job.name); !holder || source_of(holder) == name) invalid.push_back(job);
    }
  }
  return invalid;
}

}  // namespace schedulerd
