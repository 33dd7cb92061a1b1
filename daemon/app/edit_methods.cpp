// Commands that change jobs.

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/schedule/duration.hpp"
#include "daemon/app/selection.hpp"
#include "daemon/app/summary.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_reason_bytes = 1024;
constexpr std::size_t max_announced_jobs = 100;

struct Deadline {
  std::optional<Instant> time;
  bool elapsed = false;
};

/// From the parameter `time` or the parameter `delay`, if either is given.
Result<Deadline> read_deadline(const Session& session, std::string_view time, std::string_view delay, Zone zone) {
  const Instant now = read_clocks().wall;
  const std::string* at = session.param(time).if_string();
  const std::string* in = session.param(delay).if_string();
  if (at && in) return Error{fmt::format("give {} or {}, not both", time, delay)};
  if (at) {
    const auto parsed = parse_time(*at, zone, now, Tense::future);
    if (!parsed) return parsed.error().at(time);
    if (*parsed < now) return Error{fmt::format("{}: {} has passed", time, zone.format(*parsed))};
    return Deadline{*parsed};
  }
  if (!in) return Deadline{};
  const auto vocabulary = session.definitions.standing()->settings->context_for(session.caller.owner).vocabulary;
  const auto parsed = parse_duration(*in, BareNumber::refused, vocabulary->delay_levels);
  if (!parsed) return parsed.error().at(delay);
  return Deadline{now + *parsed, true};
}

Status refuse_change(const Session& session, const Definitions::Change& change) {
  if (!change.refused) return not_stored(change.stored.error());
  const auto first = std::ranges::find_if(change.problems, &Problem::is_error);
  return session.refuse(first == change.problems.end() ? Error{"refused"} : first->error(), change.problems);
}

Json list_of(const Words& words) { return Json::Array{words.begin(), words.end()}; }

/// Tells the log who did it. Of a mass change, the log has the counts alone.
void announce(const Session& session, const Words& names, std::string_view deed) {
  if (names.size() > max_announced_jobs) return;
  for (const std::string& name : names) {
    session.feed.publish(
        {.job = name, .text = printable(fmt::format("{}: {} by {}", name, deed, session.caller.name))});
  }
}

Task<Status> add_jobs(Session& session) {
  const Json& job = session.param("job");
  if (job.is_null() == session.param("text").is_null()) co_return Error{"give either job or text"};
  AddRequest request{.file = std::string{session.param("file").text()},
                     .owner = session.caller.owner,
                     .replace = session.param("replace").flag()};
  co_await session.quick.worker.run(
      [&] { request.text = job.is_null() ? std::string{session.param("text").text()} : job.dump(); });
  const Definitions::Change change = co_await session.definitions.add(std::move(request));
  if (change.refused || !change.stored) co_return refuse_change(session, change);
  announce(session, change.names, "added");
  const std::string closing = R"(],"problems":)" + session.caller.shown_json(to_json(change.problems)).dump() + "}";
  co_return co_await send_summaries(session, change.names, ListReply{session.call, R"({"jobs":[)", closing});
}

Task<Status> remove_jobs(Session& session) {
  Result<Words> names = co_await select_jobs(session, Unselected::refused);
  if (!names) co_return names.error();
  const Definitions::Change change = co_await session.definitions.remove(*std::move(names));
  if (change.refused || !change.stored) co_return refuse_change(session, change);
  announce(session, change.names, "removed");
  const std::string text = co_await session.quick.worker.run(
      [&] { return session.caller.shown_json(Json{}.add("removed", list_of(change.names))).dump(); });
  co_await session.call.reply_at_length(text);
  co_return Status{};
}

Status set_pause(const Session& session, std::string_view job, const std::optional<Pause>& pause) {
  if (pause) return session.engine.pause(job, *pause, read_clocks());
  return session.engine.resume(job, session.caller.name, read_clocks());
}

/// Pauses the jobs, or without `pause` resumes them: all, or none.
Task<Status> set_pauses(const Session& session, const Words& names, std::optional<Pause> pause) {
  std::vector<std::pair<std::string_view, std::optional<Pause>>> before;
  Status status;
  for (const std::string& name : names) {
    const auto view = session.engine.view(name, read_clocks().wall);
    if (!view && names.size() == 1) co_return co_await no_such_job(session, name);
    if (!view || (!pause && !view->pause)) continue;
    status = set_pause(session, name, pause);
    if (!status) break;
    before.emplace_back(name, view->pause);
    co_await session.dispatcher.share();
  }
  if (status) status = co_await session.commit(nullptr);
  for (auto old = before.begin(); status && old != before.end(); ++old) {
    status = co_await session.cluster.confirm(std::string{old->first});
  }
  if (status) co_return co_await send_summaries(session, names, ListReply{session.call});
  for (const auto& old : before) {
    (void)set_pause(session, old.first, old.second);
    co_await session.dispatcher.share();
  }
  co_return status;
}

Task<Status> pause_jobs(Session& session) {
  const std::string_view reason = session.param("reason").text();
  if (reason.size() > max_reason_bytes) co_return Error{"a reason has at most " + counted(max_reason_bytes, "byte")};
  const Result<Words> names = co_await select_jobs(session, Unselected::refused);
  if (!names) co_return names.error();
  const Zone zone = names->size() == 1 ? zone_for(session.engine, names->front()) : Zone{};
  const Result<Deadline> until = read_deadline(session, "until", "for", zone);
  if (!until) co_return until.error();
  const Pause pause{session.caller.name, std::string{reason}, read_clocks().wall, until->time, until->elapsed};
  co_return co_await set_pauses(session, *names, pause);
}

Task<Status> resume_jobs(Session& session) {
  const Result<Words> names = co_await select_jobs(session, Unselected::refused);
  if (!names) co_return names.error();
  co_return co_await set_pauses(session, *names, std::nullopt);
}

Task<Status> reschedule_job(Session& session) {
  const std::string name = session.job_name();
  const auto before = session.engine.view(name, read_clocks().wall);
  if (!before) co_return co_await no_such_job(session, name);
  const Result<Deadline> due = read_deadline(session, "at", "in", zone_for(session.engine, name));
  if (!due) co_return due.error();
  if (!due->time) co_return Error{"give at or in"};
  const auto setbacks = [&] { return session.engine.share(name).value_or(ShareView{}).setbacks; };
  const std::int64_t setbacks_before = setbacks();
  Status status = session.engine.reschedule(name, *due->time, due->elapsed, read_clocks());
  const Callback undo = [&] {
    if (before->next) (void)session.engine.reschedule(name, *before->next, false, read_clocks());
  };
  if (status) status = co_await session.commit(undo);
  if (status) status = co_await session.cluster.confirm(name);
  if (status && setbacks() != setbacks_before) status = Error{"another host had just taken the job", "try again"};
  if (!status) co_return status;
  Result<Json> summary = co_await summary_of(session, name);
  co_return summary ? session.reply(*std::move(summary)) : summary.error();
}

Task<Status> reload_files(Session& session) {
  if (session.caller.is_guest()) co_return Error{"only the daemon's administrator may reload it"};
  Definitions::Change change = co_await session.definitions.reload(session.param("dryRun").flag());
  if (!change.stored) co_return change.stored.error().at("reloaded, but not on disk yet");
  const std::string text = co_await session.quick.worker.run([&] {
    Json result;
    const auto add = [&](const char* key, Words names) {
      std::ranges::stable_sort(names);
      result.add(key, list_of(names));
    };
    add("added", std::move(change.added));
    add("changed", std::move(change.changed));
    add("removed", std::move(change.removed));
    add("runsAtOnce", std::move(change.runs_at_once));
    result.add("problems", to_json(change.problems));
    return result.dump();
  });
  co_await session.call.reply_at_length(text);
  co_return Status{};
}

}  // namespace

std::vector<Method> edit_methods() {
  using enum Parameter::Kind;
  constexpr auto stored = Method::Nature::stored;
  return {
      {"add", add_jobs, {{"job", object}, {"text", text}, {"file", text}, {"replace", flag}}, stored},
      {"remove", remove_jobs, with_selection(), stored},
      {"pause", pause_jobs, with_selection({{"for", text}, {"until", text}, {"reason", text}}), stored},
      {"resume", resume_jobs, with_selection(), stored},
      {"reschedule", reschedule_job, {{"job", text, true}, {"at", text}, {"in", text}}, stored},
      {"reload", reload_files, {{"dryRun", flag}}},
  };
}

}  // namespace schedulerd
