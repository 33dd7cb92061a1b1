#include "ctl/client/connection.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "common/base/places.hpp"
#include "common/base/text.hpp"
#include "ctl/client/failure.hpp"

namespace schedulerd::ctl {
namespace {

constexpr int idle_milliseconds = 200;

/// No descriptor if it fails, and then `errno` says why.
Descriptor connect_to(const std::string& path, Duration patience = {}) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return {};
  }
  path.copy(address.sun_path, path.size());
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket) return {};
  const timeval limit{patience / 1s, (patience % 1s).count()};
  for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, direction, &limit, sizeof limit);
  }
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

Failure silent_daemon(const std::string& path) {
  return {{fmt::format("the daemon at {} does not answer", printable(path)),
           R"(it may be frozen: see "systemctl status schedulerd"; a restart harms no run)"},
          exit_no_daemon};
}

Failure explain_connect_error(const std::string& path) {
  const int cause = errno;
  if (cause == EAGAIN) return silent_daemon(path);
  if (cause == ENOENT || cause == ECONNREFUSED) {
    return {{fmt::format("no daemon is listening at {}", printable(path)),
             R"(start it with "systemctl start schedulerd", or run "schedulerd"; --socket names another socket)"},
            exit_no_daemon};
  }
  Error error = os_error("connect to " + printable(path));
  if (cause != EACCES && cause != EPERM) return {error, exit_no_daemon};
  error.remedy = "only root, the daemon's own user and those named by \"access\" in its settings may get in; try sudo";
  return {error};
}

}  // namespace

std::string usual_socket() {
  if (const char* named = std::getenv("SCHEDULERD_SOCKET"); named != nullptr && *named != '\0') return named;
  std::string own = default_socket_path();
  // A socket file outlives a daemon that was killed, so only a connection tells.
  return own == system_socket_path || connect_to(own, 1s) ? own : std::string{system_socket_path};
}

Connection::Connection(std::string path, std::optional<Duration> patience)
    : path_(std::move(path)), socket_(connect_to(path_, patience.value_or(Duration{}))) {
  if (!socket_) throw explain_connect_error(path_);
}

void Connection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    // A daemon that hangs up on a request says why first, and `receive` finds that.
    if (count < 0 && errno != EINTR) return;
    if (count > 0) bytes.remove_prefix(count);
  }
}

std::string_view Connection::receive(const std::function<void()>& while_idle) {
  std::size_t end = received_.find('\n', taken_);
  if (end == std::string::npos) received_.erase(0, std::exchange(taken_, 0));
  while (end == std::string::npos) {
    const std::size_t searched = received_.size();
    read_more(while_idle);
    end = received_.find('\n', searched);
  }
  const std::size_t start = std::exchange(taken_, end + 1);
  return std::string_view{received_}.substr(start, end - start);
}

void Connection::read_more(const std::function<void()>& while_idle) {
  pollfd readable{socket_.get(), POLLIN, 0};
  while (while_idle && ::poll(&readable, 1, idle_milliseconds) == 0) while_idle();
  std::array<char, 65536> chunk;
  const ssize_t count = ::read(socket_.get(), chunk.data(), chunk.size());
  if (count > 0) {
    received_.append(chunk.data(), count);
  } else if (count < 0 && errno == EAGAIN) {
    throw silent_daemon(path_);
  } else if (count == 0 || errno != EINTR) {
    throw Failure{{"the daemon went away before it answered", "once it is back, check whether the command took effect"},
                  exit_no_daemon};
  }
}

}  // namespace schedulerd::ctl
