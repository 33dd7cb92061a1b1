#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace schedulerd {

template <typename T>
struct TaskValue {
  void return_value(T value) { value_.emplace(std::move(value)); }
  T take() { return std::move(*value_); }

 private:
  std::optional<T> value_;
};

template <>
struct TaskValue<void> {
  void return_void() {}
  void take() {}
};

/// A coroutine on the loop's thread. It starts when it is called; awaiting it gives its value or throws its exception.
/// Asio's own coroutines would bring Asio's headers into every file that has one.
///
/// GCC 12 destroys a lambda's by-value captures twice if the lambda is written inside a `co_await` expression, and
/// likewise a braced aggregate: capture by reference, or name the value first.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : TaskValue<T> {  // NOLINT(readability-identifier-naming): the language chose the name.
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    Task get_return_object() { return Task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure;
  };

  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
  ~Task() {
    if (frame_) frame_.destroy();
  }

  bool await_ready() const { return frame_.done(); }
  void await_suspend(std::coroutine_handle<> caller) { frame_.promise().caller = caller; }
  T await_resume() {
    if (frame_.promise().failure) std::rethrow_exception(frame_.promise().failure);
    return frame_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
};

}  // namespace schedulerd
