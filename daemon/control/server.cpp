#include "daemon/control/server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/host/log.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_share = 4096;
constexpr std::size_t max_user_connections = 64;
constexpr std::size_t max_administrator_request = 32 << 20;
constexpr std::size_t max_user_request = 2 << 20;
constexpr std::size_t max_held_for_anyone = 4 << 10;
constexpr std::size_t max_parsed_on_loop = 16 << 10;

/// Leaves descriptors for the store and the rest, and one for a file that each connection may read.
std::size_t share_of(std::size_t descriptors) {
  constexpr std::size_t kept = 64;
  return std::clamp<std::size_t>((std::max(descriptors, kept) - kept) / 6, 4, max_share);
}

}  // namespace

bool is_administrator(uid_t uid) { return uid == 0 || uid == ::geteuid(); }

ControlServer::ControlServer(Loop& loop, Worker& worker, Descriptor socket, std::size_t descriptors, Gate gate,
                             Handler handler)
    : loop_(loop),
      worker_(worker),
      gate_(std::move(gate)),
      handler_(std::move(handler)),
      share_(share_of(descriptors)),
      listener_(
          loop, std::move(socket), [this](Descriptor client) { loop_.spawn(serve(std::move(client))); },
          [this] { evict(&Connection::idle); }) {}

Task<> ControlServer::serve(Descriptor socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) co_return;
  Connection connection{loop_, std::move(socket), peer.uid};
  if (!make_room(peer.uid)) {
    const Error crowded{"too many connections", "try again when some have ended"};
    co_return co_await turn_away(connection, RpcCode::refused, crowded);
  }
  open_.push_back(&connection);
  ++counts_[peer.uid];
  const auto leave = [this](Connection* leaving) { forget(*leaving); };
  const std::unique_ptr<Connection, decltype(leave)> membership{&connection, leave};
  while (true) {
    std::optional<Message> message = co_await next_message(connection);
    if (!message) break;
    connection.in_call = true;
    co_await answer(connection, *message);
    connection.in_call = false;
  }
}

Task<std::optional<Message>> ControlServer::next_message(Connection& connection) {
  const std::size_t limit = is_administrator(connection.uid) ? max_administrator_request : max_user_request;
  std::string& input = connection.input;
  std::size_t searched = 0;
  std::size_t end = 0;
  while (true) {
    co_await loop_.share();
    if (searched == 0) input.erase(0, input.find_first_not_of(" \t\r\n"));
    end = input.find('\n', searched);
    searched = input.size();
    if (end != std::string::npos || searched > limit) break;
    if (searched > max_held_for_anyone && !std::exchange(connection.passed_gate, true)) {
      const Status admitted = co_await gate_(connection.uid);
      if (!admitted) {
        co_await turn_away(connection, RpcCode::refused, admitted.error());
        co_return std::nullopt;
      }
    }
    const bool more = co_await connection.stream.receive(input);
    if (!more && input.empty()) co_return std::nullopt;
    if (!more) input += '\n';
  }
  if (end > limit) {
    const Error too_long{fmt::format("a request has at most {} MiB", limit >> 20),
                         "send the jobs or tasks in several requests"};
    co_await turn_away(connection, RpcCode::bad_request, too_long);
    co_return std::nullopt;
  }
  const auto parse = [&] {
    Message message = parse_message(std::string_view{input}.substr(0, end));
    input.erase(0, end + 1);
    if (end > max_parsed_on_loop) input.shrink_to_fit();
    return message;
  };
  if (end <= max_parsed_on_loop) co_return parse();
  co_return co_await worker_.run(parse);
}

Task<> ControlServer::turn_away(Connection& connection, RpcCode code, Error why) {
  Message message = unreadable_message(code, std::move(why));
  co_await answer(connection, message);
}

Task<> ControlServer::answer(Connection& connection, Message& message) {
  std::string_view before = message.batch ? "[" : "";
  for (Request& request : message.requests) {
    Call call{connection.stream, connection.uid, request, before, message.batch ? "" : "\n"};
    try {
      if (request.fault) {
        call.refuse(*request.fault);
      } else {
        co_await handler_(call);
      }
    } catch (const std::exception& failure) {
      const Error error{fmt::format("internal error in {}: {}", request.method, failure.what())};
      log(Level::error, error.message);
      call.refuse({RpcCode::internal, error});
    }
    if (message.batch && request.id) before = ",";
    co_await connection.stream.drain();
  }
  if (before == ",") connection.stream.send("]\n");
  co_await connection.stream.drain();
}

bool ControlServer::make_room(uid_t uid) {
  const auto own = [uid](const Connection& other) { return other.uid == uid; };
  const auto own_idle = [&](const Connection& other) { return own(other) && other.idle(); };
  const bool administrator = is_administrator(uid);
  const auto found = counts_.find(uid);
  if (found != counts_.end() && found->second >= (administrator ? share_ : std::min(share_, max_user_connections))) {
    // Root gets in at any price.
    return evict(own_idle) || (uid == 0 && evict(own));
  }
  if (administrator) return true;
  std::size_t users = 0;
  for (const auto& [other, count] : counts_) users += is_administrator(other) ? 0 : count;
  if (users < share_) return true;
  // Whoever holds more than the newcomer pays, or else whoever idles, so that no user can keep another out.
  const std::size_t held = found == counts_.end() ? 0 : found->second;
  return evict(own_idle) || evict([&](const Connection& other) {
           return !is_administrator(other.uid) && counts_[other.uid] > held + 1;
         }) ||
         evict([](const Connection& other) { return !is_administrator(other.uid) && other.idle(); });
}

bool ControlServer::evict(const std::function<bool(const Connection&)>& eligible) {
  const auto victim = std::ranges::find_if(open_, [&](const Connection* other) { return eligible(*other); });
  if (victim == open_.end()) return false;
  (*victim)->stream.close();
  forget(**victim);
  return true;
}

void ControlServer::forget(Connection& connection) {
  if (open_.remove(&connection) > 0 && --counts_[connection.uid] == 0) counts_.erase(connection.uid);
}

}  // namespace schedulerd
