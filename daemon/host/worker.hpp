#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>

#include "daemon/host/loop.hpp"

namespace schedulerd {

/// A thread that takes slow work off the loop, and does it in order.
class Worker {
 public:
  Worker(Loop& loop, const char* name);
  ~Worker() { stop(); }

  /// Finishes the work in hand and drops the rest.
  void stop();

  /// Calls `work` on the thread; its value or exception comes back on the loop.
  template <typename Work, typename Value = std::invoke_result_t<Work>>
  Task<Value> run(Work work) {
    if constexpr (std::is_void_v<Value>) {
      co_await call(std::ref(work));
    } else {
      std::optional<Value> value;
      const auto keep_value = [&] { value.emplace(work()); };
      co_await call(std::ref(keep_value));
      co_return std::move(*value);
    }
  }

 private:
  Task<> call(Callback work);
  void serve();

  Loop& loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Callback> queue_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace schedulerd
