#include "daemon/host/worker.hpp"

#include <pthread.h>

namespace schedulerd {

Worker::Worker(Loop& loop, const char* name) : loop_(loop), thread_([this] { serve(); }) {
  ::pthread_setname_np(thread_.native_handle(), name);
  // A batch thread does not take the processor from the loop when the loop wakes it.
  const sched_param priority{};
  ::pthread_setschedparam(thread_.native_handle(), SCHED_BATCH, &priority);
}

void Worker::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

Task<> Worker::call(Callback work) {
  Condition done{loop_};
  std::exception_ptr failure;
  {
    const std::lock_guard lock{mutex_};
    queue_.emplace_back([&] {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
      loop_.post([&done] { done.notify(); });
    });
  }
  changed_.notify_one();
  co_await done.wait();
  if (failure) std::rethrow_exception(failure);
}

void Worker::serve() {
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    const Callback work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace schedulerd
