// Questions about jobs.

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/describe.hpp"
#include "common/job/fields.hpp"
#include "common/schedule/describe.hpp"
#include "daemon/app/selection.hpp"
#include "daemon/app/summary.hpp"
#include "daemon/report/timeline.hpp"
#include "daemon/report/why.hpp"

namespace schedulerd {
namespace {

constexpr std::int64_t max_next_times = 100'000;
constexpr std::size_t jobs_at_once = 512;

Task<Status> list_jobs(Session& session) {
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  co_return co_await send_summaries(session, *names, ListReply{session.call}, session.param("failed").flag());
}

Json notes_on(const Job& job, Instant from, const Problems& problems) {
  Json::Array notes;
  for (std::size_t index = 0; index < job.triggers().size(); ++index) {
    if (job.triggers()[index].kind != TriggerKind::cron) continue;
    for (std::string& note : daylight_saving_notes(job.cron(index), from)) notes.emplace_back(std::move(note));
  }
  for (const Problem& problem : problems) {
    if (!problem.is_error() && problem.job == job.name()) notes.emplace_back(problem.message);
  }
  return notes;
}

Task<Status> inspect_job(Session& session) {
  const std::string name = session.job_name();
  const Job job = session.engine.find(name);
  const Instant now = read_clocks().wall;
  const std::int64_t count = session.number("count", 5);
  const std::int64_t most = session.caller.is_guest() ? max_next_times / 100 : max_next_times;
  if (count > most) co_return Error{"count is at most " + std::to_string(most)};
  const Json& asked = session.param("from");
  const Result<Instant> from =
      asked.is_null() ? now : parse_time(asked.text(), zone_for(session.engine, name), now, Tense::past);
  if (!from) co_return from.error().at("from");
  Result<Json> summary = co_await summary_of(session, name);
  if (!summary) co_return summary.error();
  if (summary->is_null()) co_return co_await no_such_job(session, name);

  const Forecast forecast = session.engine.forecast(name);
  Archive& archive = session.own(session.quick);
  std::vector<Instant> times;
  const auto records = co_await archive.worker.run([&] {
    times = forecast(*from, *from + std::chrono::years{400}, count);
    return archive.reader.history({.job = name});
  });
  if (!records) co_return records.error();
  Json::Array recent;
  for (const Record& record : *records) recent.push_back(to_json(record));
  summary->add("definition", job ? to_json(job) : Json{});
  summary->add("words", job ? schedule_in_words(job) : "");
  summary->add("zone", zone_for(session.engine, name).name());
  summary->add("nextTimes", Json::Array(times.begin(), times.end()));
  summary->add("notes", job ? notes_on(job, *from, session.definitions.standing()->problems) : Json::Array{});
  summary->add("recent", std::move(recent));
  co_return session.reply(*std::move(summary));
}

/// "alice/backup" as an administrator's job "alice.backup", which still runs as alice.
Job disowned(const Job& job) {
  if (owner_of(job.name()).empty()) return job;
  Definition definition = job.definition();
  std::ranges::replace(definition.name, '/', '.');
  for (Trigger& trigger : definition.profile.triggers) std::ranges::replace(trigger.after_job, '/', '.');
  definition.profile.policy.pool.clear();
  return Job{definition};
}

Task<Status> export_jobs(Session& session) {
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  const auto defaults = session.definitions.standing()->settings->defaults;
  ListReply list{session.call, R"({"jobs":[)", "]}"};
  for (auto name = names->begin(); name != names->end() && !session.call.stream().gone();) {
    std::vector<Job> jobs;
    for (; name != names->end() && jobs.size() < jobs_at_once; ++name) {
      if (Job job = session.engine.find(*name)) jobs.push_back(std::move(job));
    }
    std::string items;
    co_await session.bulk.worker.run([&] {
      for (const Job& job : jobs)
        append_item(items, to_json(session.caller.is_guest() ? job : disowned(job), defaults.get()));
    });
    co_await list.add(std::move(items));
  }
  list.finish();
  co_return Status{};
}

Task<Status> explain_time(Session& session) {
  const std::string name = session.job_name();
  const Instant now = read_clocks().wall;
  const WhySubject subject{name, session.engine.view(name, now), session.engine.scheduled_since(name)};
  const Forecast forecast = session.engine.forecast(name);
  // The engine may be past a due time whose record is still on its way.
  (void)co_await session.dispatcher.stored();
  Archive& archive = session.own(session.quick);
  Result<Json> answer = co_await archive.worker.run([&]() -> Result<Json> {
    const auto question = ask_why(subject, session.param("time").text(), now, forecast);
    return question ? answer_why(archive.reader, *question) : question.error();
  });
  if (!answer) co_return answer.error();
  if (answer->is_null()) co_return co_await no_such_job(session, name);
  co_return session.reply(*std::move(answer));
}

Task<Status> draw_timeline(Session& session) {
  const Instant now = read_clocks().wall;
  auto timeline =
      Timeline::over(session.param("from").text(), session.param("for").text(), session.number("columns", 60), now);
  if (!timeline) co_return timeline.error();
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  Archive& archive = session.own(session.bulk);
  // A guest's rows may take long, and other guests wait for them.
  const std::size_t at_once = session.caller.is_guest() ? 1 : jobs_at_once;
  ListReply rows{session.call, R"({"rows":[)", "],"};
  for (auto name = names->begin(); name != names->end() && !session.call.stream().gone();) {
    std::vector<Timeline::Subject> jobs;
    for (; name != names->end() && jobs.size() < at_once; ++name) {
      if (auto view = session.engine.view(*name, now))
        jobs.push_back({*std::move(view), session.engine.forecast(*name)});
      co_await session.loop.share();
    }
    Result<std::string> text = co_await archive.worker.run([&]() -> Result<std::string> {
      Result<Json::Array> drawn = timeline->draw(jobs, archive.reader);
      if (!drawn) return drawn.error();
      std::string items;
      for (Json& row : *drawn) append_item(items, session.caller.shown_json(std::move(row)));
      return items;
    });
    if (!text) co_return text.error();
    co_await rows.add(*std::move(text));
  }
  rows.finish(timeline->frame().dump().substr(1));
  co_return Status{};
}

}  // namespace

std::vector<Method> job_methods() {
  using enum Parameter::Kind;
  return {
      {"list", list_jobs, with_selection({{"failed", flag}})},
      {"inspect", inspect_job, {{"job", text, true}, {"from", text}, {"count", number}}},
      {"export", export_jobs, with_selection()},
      {"why", explain_time, {{"job", text, true}, {"time", text}}},
      {"timeline", draw_timeline, with_selection({{"from", text}, {"for", text}, {"columns", number}})},
  };
}

}  // namespace schedulerd
