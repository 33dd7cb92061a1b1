#include "daemon/app/summary.hpp"

#include <algorithm>
#include <optional>

#include "common/base/text.hpp"
#include "common/job/describe.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t summaries_at_once = 512;

Json pause_json(const std::optional<Pause>& pause) {
  if (!pause) return {};
  return Json::Object{{"by", pause->by}, {"reason", pause->reason}, {"since", pause->since}, {"until", pause->until}};
}

/// Null if the job has gone meanwhile or, with `failed`, is doing well.
Json summarize(const Standing& standing, const std::string& name, const std::optional<JobView>& view,
               const std::optional<Record>& last, bool failed) {
  const auto found = standing.invalid.find(name);
  const InvalidJob* invalid = found == standing.invalid.end() ? nullptr : &found->second;
  if (!view && !invalid) return {};
  if (failed && !invalid && view->failures == 0 && !(last && is_failure(last->outcome))) return {};

  const JobView shown = view.value_or(JobView{});
  const Job& job = shown.job;
  const Words no_tags;
  const Words& tags = job ? job.profile().tags : no_tags;
  Json::Object summary;
  summary.reserve(16);
  summary.emplace_back("name", name);
  summary.emplace_back("state", invalid ? "invalid" : name_of(shown.state));
  summary.emplace_back("schedule", job ? schedule_text(job) : "");
  summary.emplace_back("next", shown.next);
  summary.emplace_back("lastRun", last ? to_json(*last) : Json{});
  summary.emplace_back("source", Json::from_bytes(job ? job.profile().source : invalid->source));
  summary.emplace_back("description", job ? job.description() : "");
  summary.emplace_back("tags", Json::Array{tags.begin(), tags.end()});
  summary.emplace_back("failures", shown.failures);
  summary.emplace_back("pause", pause_json(shown.pause));
  summary.emplace_back("problem", invalid ? Json{invalid->why} : Json{});
  return summary;
}

}  // namespace

Task<Result<Json>> summary_of(const Session& session, std::string name) {
  const auto standing = session.definitions.standing();
  const std::optional<JobView> view = session.engine.view(name, read_clocks().wall);
  const auto totals = co_await session.quick.worker.run([&] { return session.quick.reader.totals(name); });
  if (!totals) co_return totals.error();
  co_return summarize(*standing, name, view, totals->last_run, false);
}

Task<Status> send_summaries(const Session& session, std::span<const std::string> names, ListReply list, bool failed) {
  Archive& archive = names.size() > summaries_at_once ? session.bulk : session.quick;
  const auto standing = session.definitions.standing();
  while (!names.empty() && !session.call.stream().gone()) {
    const auto some = names.first(std::min(names.size(), summaries_at_once));
    names = names.subspan(some.size());
    std::vector<std::optional<JobView>> views;
    const Instant now = read_clocks().wall;
    for (const std::string& name : some) {
      views.push_back(session.engine.view(name, now));
      co_await session.loop.share();
    }
    Result<std::string> text = co_await archive.worker.run([&]() -> Result<std::string> {
      const auto last_runs = archive.reader.last_runs(std::vector<std::string_view>{some.begin(), some.end()});
      if (!last_runs) return last_runs.error();
      std::string items;
      for (std::size_t index = 0; index < some.size(); ++index) {
        Json summary = summarize(*standing, some[index], views[index], (*last_runs)[index], failed);
        if (!summary.is_null()) append_item(items, session.caller.shown_json(std::move(summary)));
      }
      return items;
    });
    if (!text) co_return text.error();
    co_await list.add(*std::move(text));
  }
  list.finish();
  co_return Status{};
}

}  // namespace schedulerd
