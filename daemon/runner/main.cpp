#include <fcntl.h>
#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <tuple>

#include "common/protocol/rendezvous.hpp"
#include "daemon/runner/clone.hpp"
#include "daemon/runner/runner.hpp"

namespace schedulerd::runner {
namespace {

/// Blocks every signal and gives each its default action, so that a child has only to unblock them.
Descriptor take_over_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  // `sigaction` refuses the two that libc keeps for itself, which `posix_spawn` leaves ignored.
  const std::array<std::uint64_t, 4> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    system_call(SYS_rt_sigaction, signal, default_action.data(), nullptr, sizeof(std::uint64_t));
  }
  return Descriptor{::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)};
}

void make_room_for_descriptors(const Options& options) {
  const rlimit raised{options.open_files.rlim_max, options.open_files.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  // Growing the table while a child shares it would stall us for milliseconds.
  const Descriptor far{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, std::min<rlim_t>(raised.rlim_cur, 4096) - 1)};
}

/// Brings this process into the state that runs are to inherit.
Status settle(const Options& options) {
  const Descriptor nothing{::open("/dev/null", O_RDONLY | O_CLOEXEC)};
  if (::dup2(nothing.get(), STDIN_FILENO) < 0 || ::chdir("/") != 0) return os_error("open /dev/null");
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return os_error("adopt what runs leave behind");
  // A container's score is its orchestrator's choice, for all in it.
  const Descriptor score{::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)};
  if (!options.container) std::ignore = write_all(score.get(), "0");
  make_room_for_descriptors(options);
  return {};
}

void tell_systemd_ready() {
  const char* path = std::getenv("NOTIFY_SOCKET");
  if (path == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view{path}.copy(address.sun_path, sizeof address.sun_path);
  if (*path == '@') address.sun_path[0] = '\0';
  const Descriptor socket{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  constexpr std::string_view ready = "READY=1";
  ::sendto(socket.get(), ready.data(), ready.size(), 0, reinterpret_cast<sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + length);
}

Result<Workshop> open_workshop(const Options& options, const Post& post, Poller& poller) {
  // Without the file, as on a full disk, runs still start: one of them may be what frees it.
  const std::string ledger = protocol::runner_directory(options.state_directory) + "/ledger";
  Workshop workshop{poller, options.state_directory, own_account(), options.open_files,
                    Ledger{Descriptor{::open(ledger.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)}}};
  // A runner that the daemon started is in the daemon's cgroup.
  if (!options.on_demand) workshop.cgroups = Cgroups::take_over(!post.inherited);
  if (options.container) {
    auto echo = Echo::start();
    if (!echo) return echo.error();
    workshop.echo = *std::move(echo);
  }
  return workshop;
}

Status serve(const Options& options, char** arguments) {
  // These come first, so that they and not a child's pipes have the descriptors that a child overwrites.
  Descriptor signals = take_over_signals();
  Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
  if (!signals || !epoll) return os_error("wait for events");
  Poller poller{std::move(epoll)};

  auto post = take_post(options);
  if (!post) return post.error();
  auto workshop = open_workshop(options, *post, poller);
  if (!workshop) return workshop.error();
  if (Status settled = settle(options); !settled) return settled;
  if (!options.on_demand) tell_systemd_ready();
  Runner{options, *std::move(post), ProgramFile{arguments}, *std::move(workshop), std::move(signals)}.serve();
  return {};
}

int complain(const Error& error, bool to_daemon) {
  std::string frame;
  protocol::encode(protocol::Warning{error.text()}, frame);
  if (to_daemon) std::ignore = write_all(STDIN_FILENO, frame);
  std::ignore = write_all(STDERR_FILENO, fmt::format("schedulerd-runner: {}\n", error.text()));
  return 1;
}

}  // namespace
}  // namespace schedulerd::runner

int main(int count, char** arguments) {
  using namespace schedulerd::runner;
  const auto options = parse_options({arguments, static_cast<std::size_t>(count)});
  if (!options) return complain(options.error(), false);
  const auto served = serve(*options, arguments);
  return served ? 0 : complain(served.error(), options->on_demand);
}
