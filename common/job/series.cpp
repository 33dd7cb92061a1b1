#include "common/job/series.hpp"

#include <algorithm>

namespace schedulerd {

Job JobSeries::read(const Json& object, const ReadContext& context, Problems& problems) {
  if (Job job = read_variation(object, context)) return job;
  const std::size_t problems_before = problems.size();
  Job job = read_job(object, context, problems, previous_);
  if (!job) return job;
  // A model costs more than it saves unless its profile comes again.
  const bool repeats = previous_ && &job.profile() == &previous_.profile();
  // An owner's name goes in front of that of each job.
  if (repeats && problems.size() == problems_before && context.owner.empty()) take_as_model(object, job);
  return previous_ = job;
}

void JobSeries::take_as_model(const Json& object, const Job& job) {
  model_ = job;
  members_ = object.members();
  Definition definition = job.definition();
  draft_.name = std::move(definition.name);
  draft_.description = std::move(definition.description);
  draft_.action = std::move(definition.action);
  draft_.cron.reset();
  crons_ = std::move(definition.crons);
  varying_.clear();
  for (const auto& [key, value] : members_) {
    const bool is_expression = key == "cron" && !crons_.empty() && !crons_.front().empty();
    const bool varies =
        !value.is_null() && (key == "name" || key == "description" || key == "command" || is_expression);
    varying_.push_back(varies ? &*std::ranges::find(job_fields(), key, &FieldInfo::name) : nullptr);
  }
}

/// No job if `object` is not like the model, or there is anything to say about it.
Job JobSeries::read_variation(const Json& object, const ReadContext& context) {
  const Json::Object& members = object.members();
  if (!model_ || members.size() != members_.size()) return {};
  Problems problems;
  Reading reading{context, problems};
  const Value job{object, reading};
  for (std::size_t index = 0; index < members.size(); ++index) {
    const auto& [key, value] = members[index];
    const auto& [model_key, model_value] = members_[index];
    // The type tells shell text from words.
    const bool is_alike = varying_[index] ? value.type_name() == model_value.type_name() : value == model_value;
    if (key != model_key || !is_alike) return {};
    if (varying_[index]) varying_[index]->read(job.member(key, value), draft_);
  }
  if (draft_.cron) check_cron(crons_.front() = *draft_.cron, model_.triggers().front(), job);
  if (!problems.empty()) return {};
  const auto& [triggers, tags, process, policy, source, first_seen] = model_.profile();
  return {
      {draft_.name, draft_.description, crons_, *draft_.action, {triggers, tags, process, policy, source, first_seen}},
      model_};
}

}  // namespace schedulerd
