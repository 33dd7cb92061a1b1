#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "daemon/store/reader.hpp"
#include "daemon/store/store.hpp"

namespace schedulerd {

constexpr Instant march_first = std::chrono::sys_days{std::chrono::year{2021} / 3 / 1};

/// A run that starts 2 s after it is due and takes 10 s, as far as its outcome lets it.
inline Record run_of(std::string job, RunId id, Outcome outcome, Instant due) {
  Record record{.key = {id}, .job = std::move(job), .due = due, .outcome = outcome};
  if (outcome == Outcome::waiting || outcome == Outcome::skipped || outcome == Outcome::missed) return record;
  record.started = due + 2s;
  if (outcome != Outcome::running) record.finished = due + 12s;
  return record;
}

/// Due `id` minutes into March.
inline Record run_of(std::string job, RunId id, Outcome outcome = Outcome::succeeded, Cause cause = Cause::schedule) {
  Record record = run_of(std::move(job), id, outcome, march_first + id * 1min);
  record.cause = cause;
  return record;
}

inline Record merged(Record record, std::int64_t count, Duration gap) {
  record.count = count;
  record.last_due = record.due + (count - 1) * gap;
  return record;
}

inline Batch batch_of(const std::vector<Record>& records) {
  Batch batch;
  for (const Record& record : records) batch.writes.records.push_back({record, "", !is_open(record.outcome)});
  return batch;
}

template <typename Condition>
bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

template <typename T>
T value_of(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().text()};
  return *std::move(result);
}

/// A real store in a folder of its own.
class StoreBed : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    options.path = folder + "/store.db";
    options.remove_output = [this](RunKey key) {
      const std::lock_guard lock{mutex_};
      removed_.insert(key.id);
    };
    options.recovered = [this](std::int64_t lost) { lost_at_recovery = lost; };
    options.pruning_failed = [](const Error& error) { ADD_FAILURE() << error.text(); };
    reopen();
  }

  void TearDown() override {
    store.reset();
    std::filesystem::remove_all(folder);
  }

  void reopen() {
    store.reset();
    store = value_of(Store::open(options));
  }

  Status commit(Batch batch) const {
    const auto done = std::make_shared<std::promise<Status>>();
    store->commit(std::move(batch), [done](Status status) { done->set_value(std::move(status)); });
    return done->get_future().get();
  }

  void put(const std::vector<Record>& records) const { ASSERT_TRUE(commit(batch_of(records))); }

  Reader reader() const { return value_of(Reader::open(options.path)); }
  Totals totals(std::string_view job) const { return value_of(reader().totals(job)); }

  std::vector<RunId> ids(const HistoryQuery& query = {.limit = 100'000}) const {
    std::vector<RunId> found;
    for (const Record& record : value_of(reader().history(query))) found.push_back(record.key.id);
    return found;
  }

  bool comes_to_hold(const std::vector<RunId>& expected) const {
    return eventually([&] { return ids() == expected; });
  }

  std::set<RunId> removed_outputs() {
    const std::lock_guard lock{mutex_};
    return removed_;
  }

  std::string folder = testing::TempDir() + "schedulerd-store-XXXXXX";
  StoreOptions options;
  std::atomic<std::int64_t> lost_at_recovery = -1;
  std::unique_ptr<Store> store;

 private:
  std::mutex mutex_;
  std::set<RunId> removed_;
};

}  // namespace schedulerd
