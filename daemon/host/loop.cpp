#include "daemon/host/loop.hpp"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <chrono>
#include <deque>
#include <list>
#include <optional>

#include "daemon/host/log.hpp"

namespace schedulerd {
namespace {

namespace asio = boost::asio;

constexpr std::chrono::microseconds slice_length{400};

void log_escape(const std::exception& failure) { log(Level::error, std::string{"internal error: "} + failure.what()); }

}  // namespace

struct Loop::State {
  using Tasks = std::list<std::optional<Task<>>>;

  void post(Callback callback) { asio::post(context, std::move(callback)); }

  Task<> supervise(Task<> task, Tasks::iterator place) {
    try {
      co_await task;
    } catch (const std::exception& failure) {
      log_escape(failure);
    }
    post([this, place] { tasks.erase(place); });
  }

  // Asio queues the events that it finds behind what is already posted. Posting twice lets them go first.
  void schedule_slice() {
    post([this] { post([this] { run_slice(); }); });
  }

  void run_slice() {
    const auto task = line.front();
    line.pop_front();
    if (!line.empty()) schedule_slice();
    task.resume();
  }

  asio::io_context context{1};
  Tasks tasks;
  std::deque<std::coroutine_handle<>> line;
  std::optional<std::chrono::steady_clock::time_point> slice_end;  ///< Set by the first `share` of a callback.
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::run() {
  const auto keep_running = asio::make_work_guard(state_->context);
  while (!state_->context.stopped()) {
    try {
      state_->slice_end.reset();
      state_->context.run_one();
    } catch (const std::exception& failure) {
      log_escape(failure);
    }
  }
}

void Loop::stop() { state_->context.stop(); }
void Loop::post(Callback callback) { state_->post(std::move(callback)); }

void Loop::spawn(Task<> task) {
  const auto place = state_->tasks.emplace(state_->tasks.end());
  place->emplace(state_->supervise(std::move(task), place));
}

void Loop::drop_tasks() { state_->tasks.clear(); }

bool Loop::Turn::await_ready() const {
  State& state = *loop.state_;
  const auto now = std::chrono::steady_clock::now();
  if (!state.slice_end) state.slice_end = now + slice_length;
  return now < *state.slice_end;
}

void Loop::Turn::await_suspend(std::coroutine_handle<> task) const {
  State& state = *loop.state_;
  if (state.line.empty()) state.schedule_slice();
  state.line.push_back(task);
}

struct Watch::State {
  asio::posix::stream_descriptor descriptor;
};

Watch::Watch(Loop& loop, Descriptor descriptor)
    : state_(std::make_shared<State>(State{{loop.state_->context, descriptor.get()}})) {
  descriptor.release();
}
Watch::~Watch() = default;

int Watch::descriptor() const { return state_->descriptor.native_handle(); }

void Watch::once(Event event, Callback callback) {
  using Base = asio::posix::descriptor_base;
  constexpr std::array kinds{Base::wait_read, Base::wait_write, Base::wait_error};
  state_->descriptor.async_wait(kinds.at(static_cast<std::size_t>(event)),
                                [alive = std::weak_ptr{state_}, callback = std::move(callback)](const auto&) {
                                  if (!alive.expired()) callback();
                                });
}

void Watch::whenever_readable(Callback callback) {
  once(Event::readable, [this, callback = std::move(callback)] {
    // First, so that the callback may throw, or destroy the watch.
    whenever_readable(callback);
    callback();
  });
}

void Condition::notify() {
  for (const auto task : std::exchange(waiting_, {})) loop_.post(task);
}

Task<Turnstile::Pass> Turnstile::enter() {
  const std::int64_t ticket = tickets_++;
  while (ticket != serving_) co_await moved_.wait();
  co_return Pass{this};
}

void Turnstile::Leave::operator()(Turnstile* turnstile) const {
  ++turnstile->serving_;
  turnstile->moved_.notify();
}

}  // namespace schedulerd
