// Questions about what has happened, and what happens next.

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "common/base/text.hpp"
#include "common/protocol/output.hpp"
#include "daemon/app/run_watch.hpp"
#include "daemon/app/selection.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t history_page = 500;
constexpr std::size_t max_event_backlog = 4 << 20;

/// A job that has vanished, and the name of submissions, are known by their records.
Task<Status> check_known(const Session& session, const std::string& name) {
  if (session.engine.find(name) || session.definitions.standing()->invalid.contains(name)) co_return Status{};
  const HistoryQuery query{.job = name, .limit = 1};
  const auto records = co_await session.quick.worker.run([&] { return session.quick.reader.history(query); });
  if (!records) co_return records.error();
  if (name.empty() || records->empty()) co_return co_await no_such_job(session, name);
  co_return Status{};
}

/// The text that `ListReply::add` takes. A history may be long, so no record becomes a `Json` on the way.
std::string items_of(std::vector<Record> records, const Caller& caller) {
  std::string items;
  for (Record& record : records) {
    record.job = caller.shown(std::move(record.job));
    record.reason = caller.shown(std::move(record.reason));
    if (!items.empty()) items += ',';
    dump_to(record, items);
  }
  return items;
}

Task<Status> list_history(Session& session) {
  HistoryQuery query{.owner = session.caller.owner, .failed = session.param("failed").flag()};
  if (!session.param("job").is_null()) {
    query.job = session.job_name();
    const Status known = co_await check_known(session, query.job);
    if (!known) co_return known;
  }
  if (const std::string* since = session.param("since").if_string()) {
    const auto time = parse_time(*since, zone_for(session.engine, query.job), read_clocks().wall, Tense::past);
    if (!time) co_return time.error().at("since");
    query.since = *time;
  }
  std::size_t left = session.number("limit", 20);
  if (left == 0) left = std::numeric_limits<std::size_t>::max();
  Archive& archive = query.job.empty() && (query.since || query.failed) ? session.bulk : session.quick;
  ListReply list{session.call};
  while (left > 0 && !session.call.stream().gone()) {
    query.limit = std::min(left, history_page);
    Result<std::string> text = co_await archive.worker.run([&]() -> Result<std::string> {
      auto page = archive.reader.history(query);
      if (!page) return page.error();
      left = page->size() < query.limit ? 0 : left - page->size();
      if (!page->empty()) query.before = page->back().key;
      return items_of(*std::move(page), session.caller);
    });
    if (!text) co_return text.error();
    co_await list.add(*std::move(text));
  }
  list.finish();
  co_return Status{};
}

/// Sends an attempt's output from `offset` on, and moves that along.
Task<Status> send_output(const Session& session, RunKey key, std::int64_t& offset) {
  const std::string path = output_path(session.options.state_directory, key);
  Stream& stream = session.call.stream();
  // A live run may write faster than this reads, and for ever.
  const bool live = session.engine.open_run(key.id).has_value() && !session.param("follow").flag();
  std::int64_t allowance = 2 * session.definitions.standing()->settings->history.output_per_run + (1 << 20);
  while (!stream.gone() && (!live || allowance > 0)) {
    const auto piece = co_await session.quick.worker.run([&] { return read_output(path, offset, 48 << 10); });
    if (!piece) co_return piece.error();
    if (piece->bytes.empty()) break;
    const bool outrun = piece->next - offset > std::ssize(piece->bytes);
    offset = piece->next;
    allowance -= std::ssize(piece->bytes);
    Json output = Json::Object{{"run", key.id}, {"attempt", key.attempt}, {"next", offset}};
    session.call.notify("output", output.add("base64", absl::Base64Escape(piece->bytes)));
    co_await stream.drain();
    if (outrun && session.engine.open_run(key.id)) co_await stop_chasing(session.loop);
  }
  co_return Status{};
}

Task<Status> follow_output(const Session& session, RunKey key, std::int64_t offset) {
  RunWatch watch{session, true};
  Status status = co_await watch.add(key.id);
  while (status) {
    // Looked at before the output is read, so that all that came before the end is sent.
    const std::optional<Record> final = watch.final_record(key.id);
    const std::optional<Record> latest = final ? final : session.engine.open_run(key.id);
    status = co_await send_output(session, key, offset);
    if (status && latest && key.attempt < latest->key.attempt) {
      ++key.attempt;
      offset = 0;
    } else if (status && final) {
      co_return session.reply(to_json(*final));
    } else if (status) {
      const bool heard = co_await watch.next_news();
      if (!heard) break;
    }
  }
  co_return status;
}

/// The attempt that the parameters of `logs` point to, or at which following starts.
Task<Result<Record>> find_attempt(const Session& session) {
  RunId run = session.param("run").integer();
  const bool by_job = session.param("run").is_null();
  const bool follow = session.param("follow").flag();
  const std::string name = session.job_name();
  if (by_job) {
    const Status known = co_await check_known(session, name);
    if (!known) co_return known.error();
    const auto latest = co_await session.quick.worker.run([&] { return session.quick.reader.latest_attempt(name); });
    if (!latest) co_return latest.error();
    const std::vector<RunId> open = session.engine.open_runs(name);
    if (follow && !open.empty() && !(*latest && is_open((*latest)->outcome))) {
      run = std::ranges::min(open);
    } else if (*latest) {
      run = (*latest)->key.id;
    } else {
      co_return Error{"job " + in_quotes(name) + " has no run on record"};
    }
  }
  const auto attempts = co_await stored_attempts(session, run);
  if (!attempts) co_return attempts.error();
  if (const std::int64_t* wanted = session.param("attempt").if_integer()) {
    const auto found = std::ranges::find(*attempts, *wanted, [](const Record& record) { return record.key.attempt; });
    if (found == attempts->end()) co_return Error{fmt::format("run {} has no attempt {} on record", run, *wanted)};
    co_return *found;
  }
  if (follow && !by_job) co_return attempts->front();
  // A retry that has not started has nothing to show.
  const bool last_is_blank = attempts->size() > 1 && !attempts->back().started;
  co_return attempts->at(attempts->size() - (last_is_blank ? 2 : 1));
}

Task<Status> show_logs(Session& session) {
  if (session.param("run").is_null() == session.param("job").is_null()) co_return Error{"give either job or run"};
  std::int64_t offset = session.param("offset").integer();
  // A run that has just begun may not be on record yet.
  (void)co_await session.dispatcher.stored();
  const Result<Record> record = co_await find_attempt(session);
  if (!record) co_return record.error();
  // A power cut can leave a file under its number, from a run of which no record was written.
  const bool may_be_retried = is_failure(record->outcome) && record->outcome != Outcome::lost;
  if (!record->started && !is_open(record->outcome) && !may_be_retried) co_return session.reply(to_json(*record));
  const bool is_elsewhere =
      !record->node.empty() && session.cluster.is_configured() && record->node != session.cluster.node();
  if (is_elsewhere && !session.param("anyNode").flag()) {
    co_return Error{fmt::format("the output of run {} is on node {}", record->key.id, printable(record->node)),
                    fmt::format("ask there; \"schedctl why {} {}\" gives the number that it has on that host",
                                record->job, format_utc(record->due))};
  }
  if (session.param("follow").flag()) co_return co_await follow_output(session, record->key, offset);
  const Status sent = co_await send_output(session, record->key, offset);
  co_return sent ? session.reply(to_json(*record)) : sent;
}

Task<Status> stream_events(Session& session) {
  Stream& stream = session.call.stream();
  const auto send = [&](std::string_view type, const std::string& job, Json::Object details) {
    if (!session.caller.sees(job) || stream.gone()) return;
    const bool expelled = session.caller.is_guest() && !session.definitions.is_welcome(session.caller.owner);
    if (expelled || stream.backlog() > max_event_backlog) return stream.close();
    details.insert(details.begin(),
                   {{"time", read_clocks().wall}, {"type", type}, {"job", job.empty() ? Json{} : job}});
    session.call.notify("event", session.caller.shown_json(std::move(details)));
  };
  Feed::Subscriber subscriber;
  subscriber.record = [&](const StoredRecord& stored) {
    const Record& record = stored.record;
    // As in the history, a hook shows only if it fails.
    if (record.cause != Cause::hook || is_failure(record.outcome))
      send("record", record.job, {{"record", to_json(record)}});
  };
  subscriber.notice = [&](const Notice& notice) {
    constexpr std::array levels{"debug", "info", "warning", "error"};
    send("notice", notice.job, {{"level", levels.at(static_cast<std::size_t>(notice.level))}, {"text", notice.text}});
  };
  const Feed::Subscription subscription{session.feed, Feed::everything, subscriber};
  session.call.reply(Json::Object{});
  while (!stream.gone()) co_await stream.changed().wait();
  co_return Status{};
}

}  // namespace

std::vector<Method> history_methods() {
  using enum Parameter::Kind;
  constexpr auto notifying = Method::Nature::notifying;
  return {
      {"history", list_history, {{"job", text}, {"failed", flag}, {"since", text}, {"limit", number}}},
      {"logs",
       show_logs,
       {{"job", text}, {"run", number}, {"attempt", number}, {"offset", number}, {"follow", flag}, {"anyNode", flag}},
       notifying},
      {"events", stream_events, {}, notifying},
  };
}

}  // namespace schedulerd
