#include "common/protocol/rendezvous.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <vector>

#include "common/base/text.hpp"

namespace schedulerd::protocol {
namespace {

constexpr int stream_type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

const char* service_socket() { return std::getenv("SCHEDULERD_RUNNER_SOCKET"); }

std::string socket_path(const std::string& state_directory) {
  return service_socket() != nullptr ? service_socket() : runner_directory(state_directory) + "/socket";
}

/// A new socket on which `attach`, which is `bind` or `connect`, has succeeded.
Result<Descriptor> socket_at(std::string path, decltype(::bind)* attach, std::string_view action) {
  const std::string failure = fmt::format("{} {}", action, printable(path));
  sockaddr_un address{.sun_family = AF_UNIX};
  Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    const std::size_t slash = path.rfind('/');
    folder = Descriptor{::open(path.substr(0, slash).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (!folder) return os_error(failure);
    path.replace(0, slash, fmt::format("/proc/self/fd/{}", folder.get()));
  }
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket{::socket(AF_UNIX, stream_type, 0)};
  if (!socket || attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return os_error(failure);
  }
  return socket;
}

int connect_socket(int socket, const sockaddr* address, socklen_t size) noexcept {
  return ::connect(socket, address, size);
}

Result<Descriptor> start_runner(const RunnerOptions& options) {
  const auto program = find_program("schedulerd-runner");
  if (!program) return program.error();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, stream_type, 0, ends.data()) != 0) return os_error("make a socket for the runner");
  Descriptor ours{ends[0]};
  const Descriptor theirs{ends[1]};

  const std::string open_files = std::to_string(options.open_files);
  std::vector<const char*> words{program->c_str(), "--state-dir",      options.state_directory.c_str(),
                                 "--open-files",   open_files.c_str(), "--on-demand"};
  if (options.container) words.push_back("--container");
  words.push_back(nullptr);

  // The runner may outlive the daemon by hours, and whoever reads the daemon's output must see that end.
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  if (!options.container) ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int failure =
      ::posix_spawn(nullptr, words[0], &actions, &attributes, const_cast<char**>(words.data()), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return ours;
  errno = failure;
  return os_error("start " + printable(*program));
}

}  // namespace

Result<Descriptor> reach_runner(const RunnerOptions& options) {
  auto connection = socket_at(socket_path(options.state_directory), connect_socket, "reach the runner at");
  if (connection) return connection;
  if (service_socket() == nullptr) return start_runner(options);
  return Error{connection.error().message, "see \"systemctl status schedulerd-runner\""};
}

Result<Descriptor> listen_for_daemon(const std::string& state_directory) {
  const std::string path = socket_path(state_directory);
  ::unlink(path.c_str());
  auto listener = socket_at(path, ::bind, "listen on");
  if (listener && ::listen(listener->get(), SOMAXCONN) != 0) return os_error("listen on " + printable(path));
  return listener;
}

std::string runner_directory(const std::string& state_directory) { return state_directory + "/runner"; }

Result<std::string> own_program() {
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = ::readlink("/proc/self/exe", buffer.data(), buffer.size());
  if (length < 0) return os_error("read /proc/self/exe");
  std::string_view path{buffer.data(), static_cast<std::size_t>(length)};
  constexpr std::string_view replaced = " (deleted)";
  if (path.ends_with(replaced)) path.remove_suffix(replaced.size());
  return std::string{path};
}

Result<std::string> find_program(std::string_view name) {
  const auto self = own_program();
  if (!self) return self.error();
  const std::string folder = self->substr(0, self->rfind('/'));
  for (const std::string_view place : {"", "/../libexec/schedulerd"}) {
    std::string path = fmt::format("{}{}/{}", folder, place, name);
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return Error{fmt::format("{} is neither in {} nor in ../libexec/schedulerd", name, printable(folder)),
               "install schedulerd again"};
}

}  // namespace schedulerd::protocol
