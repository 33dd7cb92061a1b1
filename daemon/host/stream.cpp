#include "daemon/host/stream.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace schedulerd {
namespace {

// Apart from its caller, so that the buffer is not part of each waiting task.
ssize_t receive_some(int socket, std::string& input) {
  std::array<char, 65536> chunk;
  const ssize_t count = ::recv(socket, chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count > 0) input.append(chunk.data(), count);
  return count;
}

}  // namespace

Stream::Stream(Loop& loop, Descriptor socket)
    : loop_(loop), watch_(std::make_unique<Watch>(loop, std::move(socket))), changed_(loop) {
  watch_for_hang_up();
}

void Stream::watch_for_hang_up() {
  watch_->once(Watch::Event::hung_up, [this] {
    pollfd state{watch_->descriptor()};
    ::poll(&state, 1, 0) > 0 ? lose_peer() : watch_for_hang_up();
  });
}

Task<bool> Stream::receive(std::string& input) {
  while (watch_) {
    const ssize_t count = receive_some(watch_->descriptor(), input);
    if (count >= 0 || errno != EAGAIN) co_return count > 0;
    watch_->once(Watch::Event::readable, [this] { changed_.notify(); });
    co_await changed_.wait();
  }
  co_return false;
}

void Stream::send(std::string_view bytes) {
  if (gone_) return;
  const bool was_idle = backlog() == 0;
  output_.append(bytes);
  if (was_idle) write_backlog();
}

Task<> Stream::drain() {
  while (backlog() > 0) co_await changed_.wait();
  // A reader that keeps up would otherwise let a long reply have the loop to itself.
  co_await loop_.share();
}

void Stream::close() {
  watch_.reset();
  lose_peer();
}

void Stream::write_backlog() {
  while (backlog() > 0) {
    const ssize_t count = ::send(watch_->descriptor(), &output_[written_], backlog(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return lose_peer();
    if (count < 0) break;
    written_ += count;
  }
  if (written_ >= backlog()) output_ = output_.substr(std::exchange(written_, 0));
  if (backlog() == 0) return output_.shrink_to_fit();
  watch_->once(Watch::Event::writable, [this] {
    write_backlog();
    if (backlog() == 0) changed_.notify();
  });
}

void Stream::lose_peer() {
  gone_ = true;
  output_.clear();
  written_ = 0;
  changed_.notify();
}

}  // namespace schedulerd
