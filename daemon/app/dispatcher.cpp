#include "daemon/app/dispatcher.hpp"

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

/// Beyond this, nothing more becomes due until the store has caught up. Else the queue to it could grow without end.
constexpr std::size_t most_unwritten_records = 2048;

}  // namespace

Dispatcher::Dispatcher(Loop& loop, Engine& engine, Store& store, RunnerLink& runner, Feed& feed)
    : loop_(loop), engine_(engine), store_(store), runner_(runner), feed_(feed), alarm_(loop, [this] { tick(); }) {}

void Dispatcher::start() {
  loop_.spawn(runner_.keep_connected({.received = [this](const protocol::Message& message) { receive(message); },
                                      .caught_up = [this] { flush(); },
                                      .detached =
                                          [this] {
                                            flush();
                                            // The engine settles these, or issues them again, when a runner attaches.
                                            held_.clear();
                                            engine_.runner_detached();
                                            flush();
                                          }}));
}

void Dispatcher::tick() {
  try {
    engine_.tick(read_clocks());
  } catch (...) {
    flush();  // Or no alarm would be set.
    throw;
  }
  dispatch({}, {.is_tick = true});
}

void Dispatcher::receive(const protocol::Message& message) {
  if (const auto* hello = std::get_if<protocol::Hello>(&message)) {
    engine_.runner_attached(hello->incarnation, hello->runs, read_clocks());
  } else if (const auto* started = std::get_if<protocol::Started>(&message)) {
    engine_.started(started->key, started->at, read_clocks());
  } else if (const auto* ended = std::get_if<protocol::Ended>(&message)) {
    engine_.ended(ended->key, ended->ending, read_clocks());
  }
}

void Dispatcher::dispatch(Batch batch, Sequel sequel) {
  for (Launch& launch : engine_.take_launches()) {
    if (launch.reserved) {
      runner_.start(launch);
    } else {
      held_.insert_or_assign(sequel.launches.emplace_back(launch.key), std::move(launch));
    }
  }
  runner_.flush();
  Changes changes = engine_.take_changes();
  on_fleet_work(changes);
  bool engine_has_more = false;
  for (const RunKey key : changes.stops) engine_has_more |= stop(key);
  runner_.flush();

  sequel.receipts = {std::move(changes.acks), changes.reservation};
  for (const StoredRecord& record : changes.writes.records) {
    if (feed_.wants(record.record.key.id)) sequel.news.push_back({record.record, {}, record.concludes});
  }
  if (sequel.is_tick) sequel.records = changes.writes.records.size();
  unwritten_records_ += sequel.records;
  batch.writes = std::move(changes.writes);
  const bool has_data = !batch.writes.empty() || !batch.sources.empty() || !batch.removed_sources.empty();
  batch.can_linger = !sequel.then && sequel.launches.empty() && sequel.news.empty() && !changes.reservation;
  if (has_data || !batch.can_linger || !sequel.receipts.acks.empty()) {
    sequels_.push_back(std::move(sequel));
    store_.commit(std::move(batch),
                  [this, &loop = loop_](const Status& status) { loop.post([this, status] { settle(status); }); });
  }
  set_alarm();
  for (Notice& notice : changes.notices) feed_.publish(std::move(notice));
  if (engine_has_more) flush();
}

void Dispatcher::set_alarm() {
  alarm_.set(unwritten_records_ > most_unwritten_records ? std::nullopt : engine_.next_tick());
}

/// True if the attempt had not left yet, and so has ended on the spot.
bool Dispatcher::stop(RunKey key) {
  if (held_.erase(key) == 0) {
    runner_.stop(key);
    return false;
  }
  const Now now = read_clocks();
  engine_.ended(key, {.kind = Ending::Kind::stopped, .finished = now.wall}, now);
  return true;
}

Task<Status> Dispatcher::stored(Callback undo) {
  Condition answered{loop_};
  Status outcome;
  Sequel sequel;
  sequel.then = [&](const Status& status) {
    outcome = status;
    answered.notify();
    if (status || !undo) return;
    undo();
    flush();
  };
  dispatch({}, std::move(sequel));
  co_await answered.wait();
  co_return outcome;
}

Task<> Dispatcher::share() {
  if (!loop_.share().await_ready()) flush();
  co_await loop_.share();
}

void Dispatcher::settle(const Status& status) {
  const Sequel sequel = std::move(sequels_.front());
  sequels_.pop_front();
  unwritten_records_ -= sequel.records;
  set_alarm();
  if (sequel.then) sequel.then(status);
  // Even if the write failed: one of these may be what frees the disk.
  for (const RunKey key : sequel.launches) {
    if (const auto held = held_.extract(key)) runner_.start(held.mapped());
  }
  runner_.flush();
  for (const StoredRecord& record : sequel.news) feed_.publish(record);

  owed_.acks.insert(owed_.acks.end(), sequel.receipts.acks.begin(), sequel.receipts.acks.end());
  if (sequel.receipts.reservation) owed_.reservation = sequel.receipts.reservation;
  if (status) return hand_in_receipts();
  if (std::exchange(store_failing_, true)) return;
  feed_.publish({.level = Notice::Level::error,
                 .text = status.error().message + "; jobs go on, and their records are written when it recovers"});
}

void Dispatcher::store_recovered(std::int64_t lost_records) {
  store_failing_ = false;
  const std::string loss = lost_records > 0 ? "; there was no room for " + counted(lost_records, "record") : "";
  feed_.publish({.level = Notice::Level::warning, .text = "the store can be written again" + loss});
  hand_in_receipts();
}

void Dispatcher::hand_in_receipts() {
  const Receipts receipts = std::exchange(owed_, {});
  for (const RunKey key : receipts.acks) runner_.acknowledge(key);
  runner_.flush();
  if (!receipts.reservation) return;
  engine_.reservation_stored(*receipts.reservation);
  flush();
}

}  // namespace schedulerd
