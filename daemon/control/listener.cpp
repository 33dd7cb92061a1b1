#include "daemon/control/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

Descriptor new_socket(int family) {
  return Descriptor{::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

Result<Descriptor> bind_and_listen(Descriptor socket, const sockaddr* address, socklen_t size, std::string_view name) {
  if (!socket || ::bind(socket.get(), address, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return os_error("listen on " + printable(name));
  }
  return socket;
}

}  // namespace

Result<Descriptor> listen_on_path(const std::string& path) {
  sockaddr_un place{.sun_family = AF_UNIX};
  const auto* address = reinterpret_cast<const sockaddr*>(&place);
  const auto refused = [&](std::string_view why) {
    return Error{fmt::format("cannot listen on {}: {}", printable(path), why), "choose another place with --socket"};
  };
  if (path.size() >= sizeof place.sun_path) return refused("a socket's path has at most 107 bytes");
  path.copy(place.sun_path, path.size());

  if (struct stat about{}; ::lstat(path.c_str(), &about) == 0) {
    if (!S_ISSOCK(about.st_mode)) return refused("it exists and is not a socket");
    if (::connect(new_socket(AF_UNIX).get(), address, sizeof place) == 0 || errno != ECONNREFUSED) {
      return refused("another program listens there");
    }
    ::unlink(path.c_str());
  }
  Descriptor socket = new_socket(AF_UNIX);
  // The file takes its mode from the socket, so there is no moment at which it is open to others.
  ::fchmod(socket.get(), 0600);
  return bind_and_listen(std::move(socket), address, sizeof place, path);
}

Result<Descriptor> listen_on_port(const std::string& host, int port) {
  const std::string address = fmt::format("{} port {}", host, port);
  const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
    return Error{fmt::format("cannot listen on {}: {}", printable(address), ::gai_strerror(code))};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};
  Descriptor socket = new_socket(found->ai_family);
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return bind_and_listen(std::move(socket), found->ai_addr, found->ai_addrlen, address);
}

Listener::Listener(Loop& loop, Descriptor socket, std::function<void(Descriptor)> accepted, Callback free_descriptor)
    : watch_(loop, std::move(socket)),
      retry_(loop, [this] { accept(); }),
      accepted_(std::move(accepted)),
      free_descriptor_(std::move(free_descriptor)) {
  watch_.once(Watch::Event::readable, [this] { accept(); });
}

void Listener::accept() {
  Descriptor socket{::accept4(watch_.descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (!socket && errno != EAGAIN && errno != ECONNABORTED) {
    retry_.start(20ms);
    return free_descriptor_();
  }
  watch_.once(Watch::Event::readable, [this] { accept(); });
  if (socket) accepted_(std::move(socket));
}

}  // namespace schedulerd
