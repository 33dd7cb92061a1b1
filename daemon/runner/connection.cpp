#include "daemon/runner/connection.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace schedulerd::runner {

Connection::Connection(Poller& poller, Descriptor socket, Receiver receiver)
    : socket_(poller, std::move(socket), [this] { receive(); }), receiver_(std::move(receiver)) {}

bool Connection::receive() {
  if (closed_) return false;
  std::array<char, 16384> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) {
    closed_ = count == 0 || errno != EAGAIN;
    return false;
  }
  reader_.feed({buffer.data(), static_cast<std::size_t>(count)});
  auto message = reader_.next();
  for (; message && *message; message = reader_.next()) receiver_(**std::move(message));
  closed_ = !message;
  return true;
}

void Connection::flush() {
  if (unsent_.empty()) return;
  const ssize_t count = ::send(socket_.get(), &unsent_[sent_], backlog(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count > 0) sent_ += count;
  // A daemon that has gone may have sent more before it went, so only `receive` declares the end.
  if (count < 0 && errno != EAGAIN) sent_ = unsent_.size();
  if (sent_ > backlog()) unsent_ = unsent_.substr(std::exchange(sent_, 0));
  if (unsent_.empty()) unsent_.shrink_to_fit();
  socket_.want_room(!unsent_.empty());
}

}  // namespace schedulerd::runner
