#include <algorithm>

#include "common/job/draft.hpp"
#include "common/job/fields.hpp"

namespace schedulerd {
namespace {

Draft draft_of(const Job& job, const Timing& defaults = {}) {
  const SharedProfile& profile = job.profile();
  Draft draft{timing_of(job, defaults),       profile.process, profile.policy, std::string{job.name()},
              std::string{job.description()}, profile.tags,    job.action()};
  for (const Hook& hook : profile.policy.hooks)
    (draft.*hook_lists.at(static_cast<std::size_t>(hook.event))).push_back(hook);
  return draft;
}

/// `user` stays, so that root, loading the export, does not run a user's command with its own rights.
void drop_owner(Draft& draft, std::size_t prefix_length) {
  const auto drop_from = [&](When& when) {
    if (when.after) when.after->job.erase(0, prefix_length);
  };
  draft.name.erase(0, prefix_length);
  draft.pool.clear();
  drop_from(draft);
  if (draft.triggers) std::ranges::for_each(*draft.triggers, drop_from);
}

}  // namespace

Json to_json(const Job& job, const Defaults* defaults) {
  const std::string_view owner = owner_of(job.name());
  const Defaults& below = or_none(owner.empty() ? defaults : nullptr);
  Draft draft = draft_of(job, below.timing);
  if (!owner.empty()) drop_owner(draft, owner.size() + 1);
  return write_members(job_fields(), draft, below.draft);
}

std::string freeze(const Job& job) {
  Json frozen;
  frozen.add("source", Json::from_bytes(job.profile().source));
  frozen.add("firstSeen", job.profile().first_seen.time_since_epoch().count());
  frozen.add("job", write_members(job_fields(), draft_of(job)));
  return frozen.dump();
}

Result<Job> thaw(std::string_view frozen) {
  const Result<Json> json = parse_json(frozen);
  if (!json) return json.error().at("a stored job is damaged");
  return read_frozen_job((*json)["job"], {.source = (*json)["source"].if_bytes().value_or(""),
                                          .first_seen = Instant{Duration{(*json)["firstSeen"].integer()}}});
}

}  // namespace schedulerd
