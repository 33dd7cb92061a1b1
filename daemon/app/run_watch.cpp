#include "daemon/app/run_watch.hpp"

#include <fmt/core.h>

#include "daemon/host/timer.hpp"

namespace schedulerd {

RunWatch::RunWatch(const Session& session, bool output) : session_(session) {
  subscriber_.record = [this](const StoredRecord& stored) {
    std::optional<Record>& final = finals_.at(stored.record.key.id);
    if (stored.concludes && !final) {
      final = stored.record;
      --open_;
    }
    wake();
  };
  if (output) subscriber_.output = [this] { wake(); };
}

Task<Status> RunWatch::add(RunId run) {
  if (finals_.contains(run)) co_return Status{};
  if (const auto open = session_.engine.open_run(run); open && session_.caller.sees(open->job)) {
    finals_[run];
    ++open_;
    subscriptions_.emplace_back(session_.feed, run, subscriber_);
    co_return Status{};
  }
  // It may have ended so lately that its record is still on its way.
  const Status stored = co_await session_.dispatcher.stored();
  const auto attempts = co_await stored_attempts(session_, run);
  if (!stored && (!attempts || is_open(attempts->back().outcome))) co_return stored;
  if (!attempts) co_return attempts.error();
  if (session_.engine.open_run(run)) co_return co_await add(run);
  finals_[run] = attempts->back();
  co_return Status{};
}

Task<bool> RunWatch::next_news() {
  Stream& stream = session_.call.stream();
  while (!news_ && !stream.gone()) co_await stream.changed().wait();
  news_ = false;
  co_return !stream.gone();
}

Task<bool> RunWatch::all_ended() {
  bool heard = true;
  while (heard && open_ > 0) heard = co_await next_news();
  co_return heard;
}

void RunWatch::wake() {
  news_ = true;
  session_.call.stream().changed().notify();
}

Task<> stop_chasing(Loop& loop) {
  Condition rested{loop};
  Timer timer{loop, [&] { rested.notify(); }};
  timer.start(20ms);
  co_await rested.wait();
}

Task<Result<std::vector<Record>>> stored_attempts(const Session& session, RunId run) {
  auto attempts = co_await session.quick.worker.run([&] { return session.quick.reader.attempts(run); });
  if (attempts && (attempts->empty() || !session.caller.sees(attempts->front().job))) {
    co_return Error{fmt::format("there is no run {}", run), "\"schedctl history\" shows the runs that are on record"};
  }
  co_return attempts;
}

}  // namespace schedulerd
