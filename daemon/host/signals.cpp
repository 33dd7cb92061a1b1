#include "daemon/host/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace schedulerd {
namespace {

sigset_t delivered_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGCHLD}) ::sigaddset(&set, number);
  return set;
}

Descriptor new_signal_queue() {
  const sigset_t set = delivered_signals();
  return Descriptor{::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)};
}

}  // namespace

void take_over_signals() {
  const sigset_t set = delivered_signals();
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

Signals::Signals(Loop& loop, std::function<void(int)> callback) : watch_(loop, new_signal_queue()) {
  watch_.whenever_readable([this, callback = std::move(callback)] {
    signalfd_siginfo signal{};
    while (::read(watch_.descriptor(), &signal, sizeof signal) > 0) callback(static_cast<int>(signal.ssi_signo));
  });
}

}  // namespace schedulerd
