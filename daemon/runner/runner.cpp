#include "daemon/runner/runner.hpp"

#include <malloc.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/protocol/rendezvous.hpp"

namespace schedulerd::runner {

Runner::Runner(Options options, Post post, ProgramFile program, Workshop workshop, Descriptor signals)
    : options_(std::move(options)),
      post_(std::move(post)),
      program_(std::move(program)),
      poller_(workshop.poller),
      endings_(protocol::runner_directory(options_.state_directory) + "/endings"),
      runs_(std::move(workshop), {[this](const KnownRun& run) {
                                    send(protocol::Started{run.key, *run.started});
                                  },
                                  [this](const KnownRun& run, Ending ending) {
                                    send(protocol::Ended{run.key, ending});
                                    endings_.add(run, std::move(ending));
                                  }}),
      listener_(poller_, std::move(post_.listener), [this] { accept(); }),
      signals_(poller_, std::move(signals), [this] { take_signals(); }) {
  if (auto incarnation = endings_.unseal()) post_.incarnation = *std::move(incarnation);
  if (!post_.connection) return;
  attach(std::move(post_.connection));
  if (!post_.inherited) greet();
}

void Runner::serve() {
  runs_.reap();
  while (true) {
    runs_.advance();
    talk();
    if (may_leave()) return endings_.seal(post_.incarnation);
    renew_if_idle();
    shrink_after_rush();
    poller_.turn(runs_.next_deadline());
  }
}

void Runner::accept() {
  // A new daemon often means an upgrade, and should then hear from the new runner.
  renew_if_idle();
  Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != ::geteuid()) return;
  // What the last daemon sent before it died counts, and must be in the greeting.
  while (daemon_ && daemon_->receive()) continue;
  attach(std::move(socket));
  greet();
}

void Runner::attach(Descriptor socket) {
  daemon_.emplace(poller_, std::move(socket), [this](protocol::Message message) { receive(std::move(message)); });
}

void Runner::greet() {
  protocol::Hello hello{.incarnation = post_.incarnation, .runs = runs_.known(), .cgroups = runs_.has_cgroups()};
  for (const auto& [key, kept] : endings_.all()) hello.runs.push_back(kept.run);
  send(hello);
  for (const auto& [key, kept] : endings_.all()) send(protocol::Ended{key, kept.ending});
}

void Runner::receive(protocol::Message message) {
  if (auto* start = std::get_if<protocol::Start>(&message)) {
    // One that comes while we are leaving is sent again to our successor.
    if (!terminating_ && !endings_.all().contains(start->key)) runs_.add(std::move(*start));
  } else if (const auto* signal = std::get_if<protocol::Signal>(&message)) {
    runs_.stop(signal->key);
  } else if (const auto* ack = std::get_if<protocol::Ack>(&message)) {
    endings_.forget(ack->key);
  }
}

void Runner::send(const protocol::Message& message) {
  if (daemon_) daemon_->send(message);
}

void Runner::take_signals() {
  std::array<signalfd_siginfo, 8> signals;
  const ssize_t size = ::read(signals_.get(), signals.data(), sizeof signals);
  runs_.reap();
  for (ssize_t i = 0; i < size / ssize_t{sizeof(signalfd_siginfo)}; ++i) {
    if (signals[i].ssi_signo == SIGTERM || signals[i].ssi_signo == SIGINT) stop_all();
  }
}

void Runner::stop_all() {
  terminating_ = true;
  for (const KnownRun& run : runs_.known()) runs_.stop(run.key, "the runner was told to stop");
}

void Runner::talk() {
  if (daemon_ && daemon_->closed()) daemon_.reset();
  if (!daemon_) {
    endings_.save();
  } else if (!runs_.launching() || daemon_->backlog() > 4096) {
    // In a rush of launches, waking the daemon for each would take a core from them.
    daemon_->flush();
  }
}

void Runner::renew_if_idle() {
  const bool idle = runs_.empty() && !runs_.draining() && endings_.all().empty() && (!daemon_ || daemon_->quiet());
  if (!idle || terminating_ || !program_.replaced()) return;
  program_.hand_over(options_, post_, listener_.get(), daemon_ ? daemon_->descriptor() : -1);
}

void Runner::shrink_after_rush() {
  const std::size_t held = runs_.size() + endings_.all().size();
  most_held_ = std::max(most_held_, held);
  if (most_held_ < 2 * held + 100) return;
  ::malloc_trim(0);
  most_held_ = held;
}

bool Runner::may_leave() {
  if (!runs_.empty()) return false;
  return terminating_ || (options_.on_demand && !daemon_ && !runs_.draining() && endings_.save());
}

}  // namespace schedulerd::runner
