#include "daemon/runner/poller.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <climits>

namespace schedulerd::runner {

void Poller::turn(std::optional<Deadline> deadline) {
  int timeout = -1;
  if (deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - monotonic_now());
    timeout = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
  }
  std::array<epoll_event, 32> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
  for (int i = 0; i < count; ++i) {
    const auto found = handlers_.find(events[i].data.fd);
    if (found != handlers_.end()) Handler{found->second}();
  }
}

Watch::Watch(Poller& poller, Descriptor descriptor, Poller::Handler handler)
    : poller_(poller), descriptor_(std::move(descriptor)) {
  poller_.handlers_.emplace(get(), std::move(handler));
  control(EPOLL_CTL_ADD);
}

Watch::~Watch() {
  // Closing is not enough while a new child still holds a copy.
  control(EPOLL_CTL_DEL);
  poller_.handlers_.erase(get());
}

void Watch::want_room(bool wanted) {
  if (std::exchange(wants_room_, wanted) != wanted) control(EPOLL_CTL_MOD);
}

void Watch::control(int operation) {
  epoll_event event{.events = wants_room_ ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.fd = get()}};
  ::epoll_ctl(poller_.epoll_.get(), operation, get(), &event);
}

}  // namespace schedulerd::runner
