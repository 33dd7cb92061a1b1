#include "daemon/store/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::int64_t least_pruning_budget = 32;
constexpr auto least_retry_delay = 200ms;
/// A job that has just been launched has the processor and the disk to itself for this long, and if it is short, its
/// start and its end share a sync.
constexpr auto linger = 3ms;
constexpr auto longest_healthy_turn = 5s;

RunId highest_run_in(Database& database) {
  return run_key(database.first<RowKey>("SELECT max(key) FROM records").value_or(0)).id;
}

/// Calls `write`, and gives the reason if that failed.
template <typename Write>
std::optional<Error> failure_of(const Database& database, std::string_view action, const Write& write) {
  try {
    write();
    return std::nullopt;
  } catch (const SqlError& error) {
    return store_error(error, action, database.path());
  } catch (const std::exception& error) {
    return store_error({0, error.what()}, action, database.path());
  }
}

}  // namespace

Store::Writer::Writer(Database database, StoreOptions options)
    : options_(std::move(options)),
      database_(std::move(database)),
      backlog_(database_, options_.remove_output, highest_run_in(database_)),
      checkpointer_(database_),
      thread_([this] { run(); }) {}

Store::Writer::~Writer() {
  {
    const std::lock_guard lock{mutex_};
    inbox_.closing = true;
  }
  arrived_.notify_one();
  thread_.join();
}

void Store::Writer::commit(Batch batch, std::function<void(Status)> done) {
  {
    const std::lock_guard lock{mutex_};
    inbox_.due = std::min(inbox_.due, Clock::now() + (batch.can_linger ? linger : 0ms));
    inbox_.batches.push_back(std::move(batch));
    if (done) inbox_.callbacks.push_back(std::move(done));
  }
  arrived_.notify_one();
}

void Store::Writer::set_retention(const Retention& retention) {
  {
    const std::lock_guard lock{mutex_};
    inbox_.retention = retention;
  }
  arrived_.notify_one();
}

std::optional<Error> Store::Writer::trouble() const {
  const std::lock_guard lock{mutex_};
  return trouble_;
}

std::optional<Error> Store::Writer::stall() const {
  const std::lock_guard lock{mutex_};
  const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - busy_since_.value_or(Clock::now()));
  if (waited < longest_healthy_turn) return std::nullopt;
  return Error{fmt::format("a write to the store {} has taken {} so far; runs and commands wait for it", options_.path,
                           format_roughly(waited)),
               "check its disk"};
}

Store::Writer::Inbox Store::Writer::receive() {
  std::unique_lock lock{mutex_};
  busy_since_.reset();
  while (!inbox_.retention && !inbox_.closing) {
    const Clock::time_point until = std::min(inbox_.due, wake_.value_or(inbox_.due));
    if (until <= Clock::now()) break;
    arrived_.wait_until(lock, until);
  }
  busy_since_ = Clock::now();
  return std::exchange(inbox_, {});
}

void Store::Writer::run() {
  for (;;) {
    Inbox inbox = receive();
    if (inbox.retention && inbox.retention != retention_) {
      retention_ = inbox.retention;
      pruner_.reset();
    }
    for (Batch& batch : inbox.batches) backlog_.add(std::move(batch));
    // Pruning gets a share that grows with the writing, so that it keeps up under load.
    const auto budget = least_pruning_budget + static_cast<std::int64_t>(backlog_.record_count());

    // In trouble, a batch does not wait for another try: jobs start on its answer.
    const bool to_write = trouble_ ? inbox.closing || Clock::now() >= *wake_ : !inbox.batches.empty();
    if (to_write) write_backlog();
    for (const auto& done : inbox.callbacks) done(trouble_ ? Status{*trouble_} : Status{});
    if (inbox.closing) return;

    if (trouble_) {
      lost_records_ += backlog_.shed(options_.backlog_limit);
    } else {
      prune(budget);
      checkpointer_.tend();
    }
  }
}

void Store::Writer::write_backlog() {
  const Clock::time_point began = Clock::now();
  if (trouble_) checkpointer_.catch_up();
  std::optional<Error> failure = failure_of(database_, "write", [&] {
    database_.execute("PRAGMA synchronous = FULL");
    const Footprint footprint = backlog_.write(retention_.value_or(Retention{}).output_per_run);
    if (pruner_) pruner_->note(footprint);
  });
  if (failure) {
    if (lost_records_ > 0) failure->message += fmt::format("; {} had to be dropped", counted(lost_records_, "record"));
    // Trying takes no more than a fifth of the thread's time, however large the backlog or slow the failure.
    const Clock::time_point now = Clock::now();
    wake_ = now + std::max<Clock::duration>(least_retry_delay, 4 * (now - began));
  }
  const bool recovered = trouble_ && !failure;
  {
    const std::lock_guard lock{mutex_};
    trouble_ = std::move(failure);
  }
  if (recovered) options_.recovered(std::exchange(lost_records_, 0));
}

void Store::Writer::prune(std::int64_t budget) {
  wake_.reset();
  if (!retention_) return;
  if (!pruner_) pruner_.emplace(database_, options_.remove_output, *retention_);
  const std::optional<Error> failure = failure_of(database_, "prune", [&] {
    // No sync: pruning that a power cut undoes is simply done again.
    database_.execute("PRAGMA synchronous = NORMAL");
    const Instant now = read_clocks().wall;
    // The bound keeps the sum within the clock's range, whatever times the records hold.
    if (const auto next = pruner_->step(budget, now)) {
      wake_ = Clock::now() + std::min<Duration>(*next - now, std::chrono::years{1});
    }
  });
  if (failure) pruner_.reset();
  if (failure && !pruning_fails_) options_.pruning_failed(*failure);
  pruning_fails_ = failure.has_value();
}

}  // namespace schedulerd
