#pragma once

#include <coroutine>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "common/base/file.hpp"
#include "daemon/host/task.hpp"

namespace schedulerd {

using Callback = std::function<void()>;

/// The event loop. Everything but `post` belongs to the thread that runs it.
class Loop {
 public:
  Loop();
  ~Loop();

  /// Returns after `stop`. An exception that escapes a callback or task is logged, and the loop goes on.
  void run();
  void stop();
  void post(Callback callback);

  /// Owns the task until it ends.
  void spawn(Task<> task);
  /// Destroys the tasks that have not ended. Call it after `run`, once no worker touches them.
  void drop_tasks();

  struct Turn {
    Loop& loop;
    bool await_ready() const;
    void await_suspend(std::coroutine_handle<> task) const;
    void await_resume() const {}
  };
  /// Await this between the steps of long work. Once the work has had its slice of time it waits in line, and the
  /// loop looks at its timers and descriptors before each next slice, however many tasks are in that line.
  Turn share() { return {*this}; }

 private:
  friend class Watch;
  struct State;
  std::unique_ptr<State> state_;
};

/// Owns a descriptor and tells when it is ready. No callback is made once the watch is gone.
/// A callback may be a false alarm: Asio can hand a new descriptor the last event of one that has just been closed.
class Watch {
 public:
  enum class Event : std::uint8_t { readable, writable, hung_up };

  Watch(Loop& loop, Descriptor descriptor);
  ~Watch();

  int descriptor() const;
  void once(Event event, Callback callback);
  void whenever_readable(Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Tasks wait on it, in a loop, for something to change.
class Condition {
 public:
  explicit Condition(Loop& loop) : loop_(loop) {}

  /// Resumes those that wait, from the loop and in the order in which they came.
  void notify();

  struct Wait : std::suspend_always {
    Condition& condition;
    void await_suspend(std::coroutine_handle<> task) const { condition.waiting_.push_back(task); }
  };
  Wait wait() { return {{}, *this}; }

 private:
  Loop& loop_;
  std::vector<std::coroutine_handle<>> waiting_;
};

/// Lets one task through at a time, in the order in which they came.
class Turnstile {
 public:
  explicit Turnstile(Loop& loop) : moved_(loop) {}

  struct Leave {
    void operator()(Turnstile* turnstile) const;
  };
  using Pass = std::unique_ptr<Turnstile, Leave>;
  Task<Pass> enter();

 private:
  Condition moved_;
  std::int64_t tickets_ = 0;
  std::int64_t serving_ = 0;
};

}  // namespace schedulerd
