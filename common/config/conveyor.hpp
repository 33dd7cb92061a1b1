#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "common/base/json.hpp"

namespace schedulerd {

/// Has a second thread work through batches of values, in order, while the first makes more of them.
class Conveyor {
 public:
  /// `work` returns false to hear of no more.
  explicit Conveyor(std::function<bool(const Json::Array&)> work) : work_(std::move(work)) {}

  /// Waits while the other thread is far behind. Some batches later, gives or throws what `work` did.
  bool send(Json::Array batch);
  /// Waits for all that was sent, and works on `last` in this thread.
  void finish(const Json::Array& last);

 private:
  bool collect();
  void serve(const std::stop_token& stop);

  std::function<bool(const Json::Array&)> work_;
  std::deque<std::pair<Json::Array, std::future<bool>>> sent_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::packaged_task<bool()>> tasks_;
  std::jthread thread_;
};

}  // namespace schedulerd
