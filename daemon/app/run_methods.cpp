// Commands that start runs, end them and wait for them.

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/read.hpp"
#include "daemon/app/run_watch.hpp"
#include "daemon/app/selection.hpp"

namespace schedulerd {
namespace {

void withdraw_run(const Session& session, RunId run) {
  (void)session.engine.kill(run, "schedulerd, which could not store it", read_clocks());
}

bool own_pool_is_full(const Session& session) {
  return std::ranges::any_of(session.engine.pools(), [&](const PoolView& pool) {
    return session.caller.sees(pool.name) && pool.running >= pool.size.limit;
  });
}

Task<Status> run_job(Session& session) {
  const std::string name = session.job_name();
  if (!session.engine.find(name)) co_return co_await no_such_job(session, name);
  const bool force = session.param("force").flag();
  if (force && session.caller.is_guest() && own_pool_is_full(session)) {
    co_return Error{"you have as many runs as your quota allows", "wait for one to end, or leave out --force"};
  }
  const Result<Record> record = session.engine.run(name, force, session.caller.name, read_clocks());
  if (!record) co_return record.error();
  const Status stored = co_await session.commit([&] { withdraw_run(session, record->key.id); });
  co_return stored ? session.reply(to_json(*record)) : stored;
}

std::int64_t open_count(const Engine& engine) {
  const Census census = engine.census();
  return census.running + census.waiting;
}

/// Gives what became of each task, once all that were accepted are on disk.
Task<Result<std::vector<Result<Record>>>> submit_tasks(const Session& session, std::span<const Json> tasks) {
  const auto settings = session.definitions.standing()->settings;
  const std::string& owner = session.caller.owner;
  std::vector<Result<Submission>> submissions;
  co_await (tasks.size() > 1 ? session.bulk : session.quick).worker.run([&] {
    const ReadContext context = settings->context_for(owner);
    const Instant now = read_clocks().wall;
    for (const Json& task : tasks) submissions.push_back(read_submission(task, context, now));
  });
  // One at a time, or several requests could each take all that is left of a quota.
  auto pass = co_await session.submitting.enter();
  if (session.caller.is_guest() && settings->access != session.definitions.standing()->settings->access) {
    co_return Error{"the settings have just changed", "try again"};
  }
  const std::int64_t quota = settings->access.max_submissions;
  const std::int64_t room =
      owner.empty() ? std::ssize(tasks) : quota - std::ssize(session.engine.open_submissions(owner));
  std::vector<Result<Record>> results;
  std::vector<RunId> accepted;
  for (Result<Submission>& submission : submissions) {
    const std::int64_t open_before = open_count(session.engine);
    if (!submission) {
      results.emplace_back(submission.error());
    } else if (std::ssize(accepted) >= room) {
      results.emplace_back(
          Error{fmt::format("your quota of {} is used up", counted(quota, "submission")), "wait for some to end"});
    } else {
      results.push_back(session.engine.submit(*std::move(submission), read_clocks()));
    }
    // A task whose key is taken gives a run that is somebody else's to keep.
    if (results.back() && open_count(session.engine) > open_before) accepted.push_back(results.back()->key.id);
    co_await session.dispatcher.share();
  }
  pass.reset();
  const Status stored = co_await session.commit([&] {
    for (const RunId run : accepted) withdraw_run(session, run);
  });
  if (!stored) co_return stored.error();
  co_return results;
}

Task<Status> submit_one(Session& session) {
  const std::span<const Json> task{&session.param("task"), 1};
  const auto results = co_await submit_tasks(session, task);
  if (!results) co_return results.error();
  const Result<Record>& record = results->front();
  co_return record ? session.reply(to_json(*record)) : record.error();
}

Json outcome_json(const Result<Record>& result) {
  if (result) return to_json(*result);
  const Json error = Json::Object{{"message", result.error().message}, {"remedy", result.error().remedy}};
  return Json::Object{{"error", error}};
}

Task<Status> submit_batch(Session& session) {
  const auto results = co_await submit_tasks(session, session.param("tasks").items());
  if (!results) co_return results.error();
  const std::string text = co_await session.bulk.worker.run([&] {
    session.call.params() = {};
    std::string items;
    for (const Result<Record>& result : *results) append_item(items, session.caller.shown_json(outcome_json(result)));
    return "[" + items + "]";
  });
  co_await session.call.reply_at_length(text);
  co_return Status{};
}

/// Replies with the final records of `runs`, having first stopped them if `kill` is set.
Task<Status> await_runs(const Session& session, std::vector<RunId> runs, bool kill) {
  RunWatch watch{session};
  for (const RunId run : runs) {
    const Status found = co_await watch.add(run);
    if (!found) co_return found;
    if (kill && runs.size() == 1 && watch.final_record(run)) {
      co_return Error{fmt::format("run {} has already ended: {}", run, describe(*watch.final_record(run)))};
    }
    if (kill && session.engine.open_run(run)) {
      const auto killed = session.engine.kill(run, session.caller.name, read_clocks());
      if (!killed) co_return killed.error();
    }
    co_await session.dispatcher.share();
  }
  session.dispatcher.flush();
  const bool heard = co_await watch.all_ended();
  if (!heard) co_return Status{};
  ListReply list{session.call};
  for (const RunId run : runs) {
    co_await list.add(session.caller.shown_json(to_json(*watch.final_record(run))).dump());
  }
  list.finish();
  co_return Status{};
}

Task<Status> wait_for_runs(Session& session) {
  std::vector<RunId> runs;
  for (const Json& run : session.param("runs").items()) runs.push_back(run.integer());
  co_return co_await await_runs(session, std::move(runs), false);
}

Task<Status> kill_runs(Session& session) {
  const Json& run = session.param("run");
  if (run.is_null() == session.param("job").is_null()) co_return Error{"give either job or run"};
  const std::string name = session.job_name();
  std::vector<RunId> runs = run.is_null() ? session.engine.open_runs(name) : std::vector{run.integer()};
  // Newest first, or stopping a live run would make room for one that waits.
  std::ranges::sort(runs, std::greater{});
  if (!runs.empty()) co_return co_await await_runs(session, std::move(runs), true);
  if (!session.engine.find(name)) co_return co_await no_such_job(session, name);
  co_return Error{"job " + in_quotes(name) + " is not running"};
}

}  // namespace

std::vector<Method> run_methods() {
  using enum Parameter::Kind;
  constexpr auto stored = Method::Nature::stored;
  return {
      {"run", run_job, {{"job", text, true}, {"force", flag}}, stored},
      {"submit", submit_one, {{"task", object, true}}, stored},
      {"submitBatch", submit_batch, {{"tasks", list, true}}, stored},
      {"wait", wait_for_runs, {{"runs", numbers, true}}},
      {"kill", kill_runs, {{"job", text}, {"run", number}}},
  };
}

}  // namespace schedulerd
