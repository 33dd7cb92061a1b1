#include "daemon/app/runner_link.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "daemon/host/log.hpp"

namespace schedulerd {
namespace {

constexpr Duration shortest_rest = 20ms;
constexpr Duration longest_rest = 1s;
constexpr Duration greeting_time = 3s;

NamedValues own_environment() {
  NamedValues values;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text{*entry};
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) values.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return values;
}

}  // namespace

RunnerLink::RunnerLink(Loop& loop, protocol::RunnerOptions options, std::string control_socket)
    : loop_(loop),
      options_(std::move(options)),
      control_socket_(std::move(control_socket)),
      changed_(loop),
      rested_(loop),
      rest_(loop, [this] { rested_.notify(); }),
      greeting_(loop, [this] { report({"the runner does not answer"}); }) {}

void RunnerLink::reach_ahead() {
  if (Result<Descriptor> socket = protocol::reach_runner(options_)) reached_ = *std::move(socket);
}

Task<> RunnerLink::keep_connected(Events events) {
  for (Duration rest = shortest_rest;; rest = std::min(2 * rest, longest_rest)) {
    Error error;
    try {
      error = co_await converse(events);
    } catch (const std::exception& failure) {
      // The runner repeats all that matters to a new connection.
      error.message = std::string{"internal error: "} + failure.what();
    }
    greeting_.cancel();
    if (stream_) stream_->close();
    live_.clear();
    // The very first try may meet a runner that is just leaving, which is no trouble.
    if (attached_ || rest > shortest_rest) report(std::move(error));
    if (std::exchange(attached_, false)) {
      events.detached();
      rest = shortest_rest;
    }
    rest_.start(rest);
    co_await rested_.wait();
  }
}

Task<Error> RunnerLink::converse(const Events& events) {
  Result<Descriptor> socket = reached_ ? std::move(reached_) : protocol::reach_runner(options_);
  if (!socket) co_return socket.error();
  stream_.emplace(loop_, *std::move(socket));
  greeting_.start(greeting_time);
  protocol::MessageReader reader;
  while (true) {
    const auto message = reader.next();
    if (!message) co_return message.error();
    if (*message) {
      if (const auto* warning = std::get_if<protocol::Warning>(&**message); warning && !attached_) {
        co_return Error{"the runner cannot start: " + printable(warning->text)};
      }
      take(**message);
      events.received(**message);
    } else {
      events.caught_up();
      std::string bytes;
      const bool more = co_await stream_->receive(bytes);
      if (!more) co_return Error{"the runner has gone away"};
      reader.feed(bytes);
    }
    co_await loop_.share();
  }
}

void RunnerLink::take(const protocol::Message& message) {
  if (const auto* hello = std::get_if<protocol::Hello>(&message)) {
    greeting_.cancel();
    if (std::exchange(trouble_, std::nullopt)) log(Level::info, "the runner is back");
    attached_ = true;
    cgroups_ = hello->cgroups;
    for (const KnownRun& run : hello->runs) live_.insert(run.key);
  } else if (const auto* ended = std::get_if<protocol::Ended>(&message)) {
    live_.erase(ended->key);
  } else if (const auto* warning = std::get_if<protocol::Warning>(&message)) {
    log(Level::warning, "runner: " + printable(warning->text));
  }
  changed_.notify();
}

void RunnerLink::report(Error error) {
  if (trouble_ != error) log(Level::error, error.text());
  trouble_ = std::move(error);
  changed_.notify();
}

void RunnerLink::start(const Launch& launch) {
  const Job& job = launch.job;
  protocol::Start start{launch.key,    std::string{job.name()}, launch.due, job.action(), job.profile().process,
                        output_limit_, control_socket_};
  if ((options_.container || start.process.inherit_environment) && owner_of(job.name()).empty()) {
    start.inherited = own_environment();
  }
  if (launch.end_by) start.end_by = launch.end_by->time_since_epoch();
  protocol::encode(std::move(start), outbox_);
  live_.insert(launch.key);
}

void RunnerLink::flush() {
  const std::string bytes = std::exchange(outbox_, {});
  if (attached_ && !bytes.empty()) stream_->send(bytes);
}

Task<> RunnerLink::first_contact() {
  while (!attached_ && !trouble_) co_await changed_.wait();
}

Task<> RunnerLink::runs_ended() {
  while (attached_ && !live_.empty()) co_await changed_.wait();
}

Task<> RunnerLink::drain() {
  if (attached_) co_await stream_->drain();
}

}  // namespace schedulerd
