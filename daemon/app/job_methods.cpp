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

DueTimes due_times_of(const Engine& engine, std::string_view job) {
  return [&engine, job](Instant after, Instant until, std::size_t limit) {
    return engine.due_times(job, after, until, limit);
  };
}

Task<Status> list_jobs(Session& session) {
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  co_return co_await send_summaries(session, *names, ListReply{session.call}, session.param("failed").flag());
}

Task<Json> next_times(const Session& session, const Job& job, Instant after, std::size_t count) {
  const Instant until = after + std::chrono::years{400};
  Json::Array times;
  while (times.size() < count) {
    const auto some =
        session.engine.due_times(job.name(), after, until, std::min<std::size_t>(count - times.size(), 100));
    if (some.empty()) break;
    times.insert(times.end(), some.begin(), some.end());
    after = some.back();
    co_await session.loop.share();
  }
  co_return times;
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
  if (count > max_next_times) co_return Error{"count is at most " + std::to_string(max_next_times)};
  const Json& asked = session.param("from");
  const Result<Instant> from =
      asked.is_null() ? now : parse_time(asked.text(), zone_for(session.engine, name), now, Tense::past);
  if (!from) co_return from.error().at("from");
  Result<Json> summary = co_await summary_of(session, name);
  if (!summary) co_return summary.error();
  if (summary->is_null()) co_return co_await no_such_job(session, name);

  const HistoryQuery query{.job = name};
  const auto records = co_await session.quick.worker.run([&] { return session.quick.reader.history(query); });
  if (!records) co_return records.error();
  Json::Array recent;
  for (const Record& record : *records) recent.push_back(to_json(record));
  Json times = Json::Array{};
  if (job) times = co_await next_times(session, job, *from, count);
  summary->add("definition", job ? to_json(job) : Json{});
  summary->add("words", job ? schedule_in_words(job) : "");
  summary->add("zone", zone_for(session.engine, name).name());
  summary->add("nextTimes", std::move(times));
  summary->add("notes", job ? notes_on(job, *from, session.definitions.standing()->problems) : Json::Array{});
  summary->add("recent", std::move(recent));
  co_return session.reply(*std::move(summary));
}

Task<Status> export_jobs(Session& session) {
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  ListReply list{session.call, R"({"jobs":[)", "]}"};
  for (auto name = names->begin(); name != names->end() && !session.call.stream().gone();) {
    std::vector<Job> jobs;
    for (; name != names->end() && jobs.size() < 512; ++name) {
      if (Job job = session.engine.find(*name)) jobs.push_back(std::move(job));
    }
    std::string items;
    co_await session.bulk.worker.run([&] {
      for (const Job& job : jobs) append_item(items, to_json(job));
    });
    co_await list.add(std::move(items));
  }
  list.finish();
  co_return Status{};
}

Task<Status> explain_time(Session& session) {
  const std::string name = session.job_name();
  const Instant now = read_clocks().wall;
  const auto question = ask_why({name, session.engine.view(name, now), session.engine.scheduled_since(name)},
                                session.param("time").text(), now, due_times_of(session.engine, name));
  if (!question) co_return question.error();
  // The engine may be past a due time whose record is still on its way.
  co_await session.dispatcher.stored();
  Result<Json> answer = co_await session.quick.worker.run([&] { return answer_why(session.quick.reader, *question); });
  if (answer) co_return session.reply(*std::move(answer));
  if (question->subject.view) co_return answer.error();
  co_return co_await no_such_job(session, name);
}

Task<Status> draw_timeline(Session& session) {
  const Instant now = read_clocks().wall;
  auto timeline =
      Timeline::over(session.param("from").text(), session.param("for").text(), session.number("columns", 60), now);
  if (!timeline) co_return timeline.error();
  const Result<Words> names = co_await select_jobs(session, Unselected::all);
  if (!names) co_return names.error();
  for (const std::string& name : *names) {
    if (session.call.stream().gone()) co_return Status{};
    if (const auto view = session.engine.view(name, now)) timeline->add(*view, due_times_of(session.engine, name));
    co_await session.loop.share();
  }
  const auto text = co_await session.bulk.worker.run([&]() -> Result<std::string> {
    Result<Json> picture = std::move(*timeline).finish(session.bulk.reader);
    if (!picture) return picture.error();
    return session.caller.shown_json(*std::move(picture)).dump();
  });
  if (!text) co_return text.error();
  co_await session.call.reply_at_length(*text);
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
