#include "common/config/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "common/base/text.hpp"
#include "common/config/cycles.hpp"
#include "common/config/limits.hpp"

namespace schedulerd {
namespace {

/// Above this, a source is not read again only to see whether a missing program has come.
constexpr std::size_t most_jobs_rechecked = 1000;
constexpr std::size_t jobs_worth_a_thread = 1000;

std::string one_line(const Problem& problem) {
  return problem.field.empty() ? problem.message : fmt::format("{}: {}", problem.field, problem.message);
}

std::vector<InvalidJob> invalid_jobs_of(const std::string& file, const Source& source, const JobFile& contents,
                                        const JobSet& in_force) {
  std::map<std::string, std::string> reasons;
  const Problem* general = nullptr;
  for (const Problem& problem : source.problems) {
    if (!problem.is_error()) continue;
    if (!problem.job.empty()) reasons.emplace(problem.job, one_line(problem));
    if (general == nullptr || (problem.job.empty() && !general->job.empty())) general = &problem;
  }
  if (contents.incomplete && general != nullptr) {
    const JobSet good(contents.jobs.begin(), contents.jobs.end());
    for (const Job& job : source.jobs) {
      if (!good.contains(job)) reasons.emplace(job.name(), one_line(*general));
    }
  }
  std::vector<InvalidJob> invalid;
  invalid.reserve(reasons.size());
  for (auto& [name, why] : reasons)
    invalid.push_back({name, file, std::move(why), in_force.contains(std::string_view{name})});
  return invalid;
}

}  // namespace

Planner::Planner(const CatalogState& state, Instant now) : state_(state), now_(now) {
  plan_.changes.at = now;
  plan_.edit = std::make_shared<CatalogEdit>(CatalogEdit{state.settings, state.general_problems});
}

Planner::Draft& Planner::open_draft(const std::string& name, const std::string& file, Instant first_seen) {
  Source& source = edit().written[name];
  source.first_seen = first_seen;
  return drafts_[name] = {.name = name, .file = file, .source = &source};
}

void Planner::parse(Draft& draft, std::string_view text, const Environment& environment) {
  const auto added = added_job_of(draft.name);
  ReadContext context = edit().settings.settings->context_for(added ? owner_of(*added) : "");
  if (context.environment) context.environment = noting(environment, draft.source->variables);
  context.source = added ? added_source : draft.name;
  context.first_seen = draft.source->first_seen;
  draft.contents = read_job_file(text, draft.file, context);
}

void Planner::read(const std::string& name, Result<std::string> text, const std::string& file, std::uint64_t stamp) {
  const auto before = state_.sources.find(name);
  Draft& draft = open_draft(name, file, before != state_.sources.end() ? before->second.first_seen : now_);
  if (before != state_.sources.end()) draft.source->row = before->second.row;
  draft.source->stamp = stamp;
  draft.source->unsettled = !text;
  if (text) {
    parse(draft, *text, state_.environment);
  } else {
    draft.contents = unreadable_file(file, text.error());
  }
  draft.stored = {draft.source->first_seen, draft.source->variables, std::nullopt, text ? *std::move(text) : ""};
}

void Planner::restore(const std::string& name, const StoredText& stored, std::uint64_t row_hash) {
  Draft& draft = open_draft(name, added_job_of(name) ? std::string{added_source} : name, stored.first_seen);
  is_restoring_ = true;
  draft.source->row = row_hash;
  if (!stored.frozen) {
    draft.source->hash = stable_hash(stored.text);
    return parse(draft, stored.text, environment_of(stored.variables));
  }
  draft.source->unsettled = true;
  for (const std::string& frozen : *stored.frozen) {
    if (auto job = thaw(frozen)) draft.contents.jobs.push_back(*std::move(job));
  }
}

void Planner::remove(const std::string& name) {
  edit().deleted.insert(name);
  plan_.rows_to_delete.push_back(name);
}

Job Planner::present(std::string_view name) const {
  const auto found = state_.jobs.empty() ? state_.jobs.end() : state_.jobs.find(name);
  return found != state_.jobs.end() ? *found : Job{};
}

/// `before` is the job of that name that is in force now.
void Planner::claim(Draft& draft, Job& job, const Job& before) {
  // An unchanged job stays the same block, which the engine has too.
  if (before == job) job = before;
  Job rival = before && !edit().touches(source_of(before)) ? before : Job{};
  if (!rival) {
    const auto [holder, won] = edit().jobs.insert(job);
    if (won) return;
    rival = *holder;
  }
  std::string message = "duplicate job name, also in " + printable(rival.profile().source);
  if (source_of(rival) == draft.name) {
    message = "duplicate job name, twice in this file";
    // There is no telling which of the two is meant.
    edit().jobs.erase(job);
    edit().jobs.insert(before && source_of(before) == draft.name ? before : rival);
  } else if (rival.profile().source == added_source) {
    message = "duplicate job name, also added with schedctl";
  }
  draft.source->unsettled = true;
  if (draft.contents.problems.size() >= max_errors_per_file) return;
  draft.contents.problems.push_back({Severity::error, draft.file, std::string{job.name()}, "name", std::move(message),
                                     "rename or remove one of the two"});
}

void Planner::keep_last_good(Draft& draft) {
  for (const std::string& name : draft.contents.broken_jobs) {
    const Job before = present(name);
    if (!before || !edit().touches(source_of(before))) continue;
    // It may have moved here from another file.
    Definition definition = before.definition();
    if (source_of(before) != draft.name) definition.profile.source = draft.name;
    edit().jobs.insert(Job{definition});
  }
  const auto before = state_.sources.find(draft.name);
  if (!draft.contents.incomplete || before == state_.sources.end()) return;
  edit().jobs.insert(before->second.jobs.begin(), before->second.jobs.end());
}

/// Of two sources that define one name, the one that already had it wins.
void Planner::claim_names() {
  for (const bool incumbents : {true, false}) {
    if (incumbents && state_.jobs.empty()) continue;
    for (auto& [name, draft] : drafts_) {
      for (Job& job : draft.contents.jobs) {
        const Job before = present(job.name());
        if (incumbents == (before && before.profile().source == job.profile().source)) claim(draft, job, before);
      }
    }
  }
  for (auto& entry : drafts_) keep_last_good(entry.second);
}

void Planner::refuse_for_cycle(std::vector<Job> cycle) {
  const auto culprit = std::ranges::find_if(
      cycle, [&](const Job& job) { return present(job.name()) != job && edit().jobs.contains(job); });
  std::rotate(cycle.begin(), culprit, cycle.end());
  const Job job = cycle.front();
  std::string chain;
  for (const Job& link : std::span{cycle}.first(std::min<std::size_t>(cycle.size(), 10)))
    chain += fmt::format("{} after ", link.name());
  Draft& draft = drafts_.at(source_of(job));
  draft.source->unsettled = true;
  draft.contents.problems.push_back(
      {Severity::error, draft.file, std::string{job.name()}, "after",
       fmt::format("this makes a cycle: {}{}{}", chain, cycle.size() > 10 ? "... after " : "", job.name()),
       R"(take "after" off one of these jobs)"});
  edit().jobs.erase(job);
  if (const Job before = present(job.name()); before && source_of(before) == draft.name) edit().jobs.insert(before);
}

void Planner::break_cycles() {
  // The set is slow to go through, as its order is not that of memory.
  const auto may_follow = [](const auto& entry) {
    const JobFile& contents = entry.second.contents;
    return has_errors(contents.problems) || std::ranges::any_of(contents.jobs, has_leader);
  };
  if (std::ranges::none_of(drafts_, may_follow)) return;
  // A last good definition that comes back may close another cycle.
  for (bool again = true; again;) {
    std::vector<Job> starts;
    std::ranges::copy_if(edit().jobs, std::back_inserter(starts), has_leader);
    std::ranges::sort(starts, {}, &Job::name);
    auto cycles = find_cycles(starts, [&](std::string_view name) { return find_after(state_, edit(), name); });
    again = !cycles.empty();
    for (std::vector<Job>& cycle : cycles) refuse_for_cycle(std::move(cycle));
  }
}

void Planner::warn_of_past_times(Draft& draft) const {
  for (const Job& job : draft.source->jobs) {
    for (const Trigger& trigger : job.triggers()) {
      if (trigger.kind != TriggerKind::at || draft.source->problems.size() > max_warnings) continue;
      const Job before = present(job.name());
      const bool is_new =
          draft.stored && (!before || std::ranges::count(before.triggers(), trigger.at, &Trigger::at) == 0);
      if (trigger.at->in(trigger.zone) >= (is_new ? now_ : draft.source->first_seen)) continue;
      draft.source->problems.push_back({Severity::warning, draft.file, std::string{job.name()}, "at",
                                        fmt::format("{} is in the past, so it never runs", trigger.at->text()),
                                        "give a time to come"});
    }
  }
}

void Planner::close(Draft& draft) {
  Source& source = *draft.source;
  const bool flawed = has_errors(draft.contents.problems);
  source.jobs.shrink_to_fit();
  source.problems = std::move(draft.contents.problems);
  std::ranges::copy_if(source.jobs, std::back_inserter(source.followers), has_leader);
  if (flawed) source.invalid = invalid_jobs_of(draft.file, source, draft.contents, edit().jobs);
  warn_of_past_times(draft);
  source.unsettled |=
      machine_.warn(source.jobs, draft.file, source.problems) && source.jobs.size() <= most_jobs_rechecked;
}

/// Touches nothing that the other steps of `finish` do, before `store`.
void Planner::pack(Draft& draft) {
  if (!draft.stored) return;
  draft.source->hash = stable_hash(draft.stored->text);
  draft.row = encode_row(*draft.stored);
  // Frees it. If `store` finds errors, only an added job is stored with its text.
  if (!added_job_of(draft.name)) std::exchange(draft.stored->text, {});
}

void Planner::store(Draft& draft) {
  if (!draft.stored) return;
  Source& source = *draft.source;
  StoredText& stored = *draft.stored;
  if (has_errors(source.problems)) {
    std::ranges::transform(source.jobs, std::back_inserter(stored.frozen.emplace()), freeze);
    draft.row = encode_row(stored);
  }
  const std::uint64_t hash = stable_hash(draft.row);
  if (std::exchange(source.row, hash) != hash) plan_.rows_to_write.push_back({draft.name, std::move(draft.row)});
}

void Planner::list_changes() {
  JobChanges& changes = plan_.changes;
  const auto list_removed = [&](const std::string& name) {
    const auto before = state_.sources.find(name);
    if (before == state_.sources.end()) return;
    for (const Job& job : before->second.jobs) {
      if (!edit().jobs.contains(job)) changes.removed.emplace_back(job.name());
    }
  };
  std::ranges::for_each(edit().deleted, list_removed);
  for (const auto& [name, source] : edit().written) {
    list_removed(name);
    for (const Job& job : source.jobs) {
      if (const Job before = present(job.name()); before != job)
        (before ? changes.changed : changes.added).push_back(job);
    }
  }
}

/// Gives each source its jobs in force. Those that are due together start in this order.
void Planner::share_out() {
  std::set<std::string> flawed;
  for (auto& [name, draft] : drafts_) {
    if (has_errors(draft.contents.problems)) {
      flawed.insert(name);
    } else {
      draft.source->jobs = std::move(draft.contents.jobs);
    }
  }
  if (flawed.empty()) return;
  for (const Job& job : edit().jobs) {
    if (const std::string name = source_of(job); flawed.contains(name)) edit().written[name].jobs.push_back(job);
  }
  for (const std::string& name : flawed) std::ranges::sort(edit().written[name].jobs, {}, &Job::name);
}

Plan Planner::finish() && {
  std::size_t count = 0;
  for (const auto& entry : drafts_) count += entry.second.contents.jobs.size();
  // Packing the texts takes about as long as all else that is left to do.
  const std::launch when =
      count > jobs_worth_a_thread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::future<void> packing = std::async(when, [this] {
    for (auto& entry : drafts_) pack(entry.second);
  });
  edit().jobs.reserve(count);
  claim_names();
  break_cycles();
  share_out();
  for (auto& entry : drafts_) close(entry.second);
  if (!is_restoring_) list_changes();
  packing.get();
  for (auto& entry : drafts_) store(entry.second);
  plan_.settings = edit().settings.settings;
  return std::move(plan_);
}

}  // namespace schedulerd
