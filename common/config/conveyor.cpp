#include "common/config/conveyor.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_batches_sent = 8;

}  // namespace

bool Conveyor::send(Json::Array batch) {
  if (!thread_.joinable()) thread_ = std::jthread{std::bind_front(&Conveyor::serve, this)};
  auto& [items, result] = sent_.emplace_back(std::move(batch), std::future<bool>{});
  {
    const std::lock_guard lock{mutex_};
    result = tasks_.emplace_back(std::bind_front(work_, std::cref(items))).get_future();
  }
  arrived_.notify_one();
  return sent_.size() < most_batches_sent || collect();
}

void Conveyor::finish(const Json::Array& last) {
  while (!sent_.empty()) collect();
  work_(last);
}

// A batch is freed by the thread that made it, which is much the faster.
bool Conveyor::collect() {
  const bool go_on = sent_.front().second.get();
  sent_.pop_front();
  return go_on;
}

void Conveyor::serve(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (arrived_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    std::packaged_task<bool()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace schedulerd
