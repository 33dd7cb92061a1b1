#pragma once

#include <functional>
#include <list>
#include <map>

#include "daemon/control/call.hpp"
#include "daemon/control/listener.hpp"
#include "daemon/host/worker.hpp"

namespace schedulerd {

/// Root and the daemon's own user.
bool is_administrator(uid_t uid);

/// The JSON-RPC server. A connection's requests are answered one at a time, in order, and the next is not read until
/// the client has taken the last response.
class ControlServer {
 public:
  using Gate = std::function<Task<Status>(uid_t)>;
  using Handler = std::function<Task<>(Call&)>;

  /// Long requests are parsed on `worker`. `descriptors` is how many the process may have open. `gate` is asked
  /// before a long request is read to its end, so that those who would be refused cannot fill the memory.
  ControlServer(Loop& loop, Worker& worker, Descriptor socket, std::size_t descriptors, Gate gate, Handler handler);

 private:
  struct Connection {
    Connection(Loop& loop, Descriptor socket, uid_t uid) : stream(loop, std::move(socket)), uid(uid) {}
    /// It has no request in hand, or does not read its response.
    bool idle() const { return !in_call || stream.backlog() > 0; }

    Stream stream;
    uid_t uid;
    std::string input;
    bool in_call = false;
    bool passed_gate = false;
  };

  Task<> serve(Descriptor socket);
  Task<std::optional<Message>> next_message(Connection& connection);
  Task<> turn_away(Connection& connection, RpcCode code, Error why);
  Task<> answer(Connection& connection, Message& message);
  bool make_room(uid_t uid);
  bool evict(const std::function<bool(const Connection&)>& eligible);
  void forget(Connection& connection);

  Loop& loop_;
  Worker& worker_;
  Gate gate_;
  Handler handler_;
  std::size_t share_;            ///< The connections for each of root, the daemon's user, and all others together.
  std::list<Connection*> open_;  ///< Oldest first.
  std::map<uid_t, std::size_t> counts_;
  Listener listener_;
};

}  // namespace schedulerd
