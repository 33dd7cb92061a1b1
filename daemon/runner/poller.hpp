#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <unordered_map>

#include "common/base/file.hpp"

namespace schedulerd::runner {

/// CLOCK_MONOTONIC, so time spent suspended does not count.
using Deadline = std::chrono::time_point<std::chrono::steady_clock, std::chrono::microseconds>;

[[nodiscard]] inline Deadline monotonic_now() {
  return std::chrono::time_point_cast<Deadline::duration>(std::chrono::steady_clock::now());
}

/// Calls the handlers of descriptors that are ready. A handler may be called in vain, and may end any watch.
class Poller {
 public:
  using Handler = std::function<void()>;

  explicit Poller(Descriptor epoll) : epoll_(std::move(epoll)) {}

  /// Waits for one batch of events, or until `deadline`.
  void turn(std::optional<Deadline> deadline);

 private:
  friend class Watch;

  Descriptor epoll_;
  std::unordered_map<int, Poller::Handler> handlers_;
};

/// Owns a descriptor, and has its handler called whenever it can be read.
class Watch {
 public:
  Watch(Poller& poller, Descriptor descriptor, Poller::Handler handler);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  [[nodiscard]] int get() const { return descriptor_.get(); }

  /// Whether to call the handler also when the descriptor can be written.
  void want_room(bool wanted);

 private:
  void control(int operation);

  Poller& poller_;
  Descriptor descriptor_;
  bool wants_room_ = false;
};

}  // namespace schedulerd::runner
