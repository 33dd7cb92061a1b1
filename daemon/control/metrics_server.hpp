#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "daemon/control/listener.hpp"
#include "daemon/host/stream.hpp"

namespace schedulerd {

/// Answers `GET /metrics`, one request a connection.
class MetricsServer {
 public:
  /// Gives the text in pieces.
  using Render = std::function<Task<Result<std::vector<std::string>>>()>;

  MetricsServer(Loop& loop, Render render) : loop_(loop), render_(std::move(render)), rendering_(loop) {}

  /// Call `close` first.
  Status listen(const std::string& host, int port);
  void close() { listener_.reset(); }

 private:
  Task<> serve(Descriptor socket);

  Loop& loop_;
  Render render_;
  Turnstile rendering_;
  std::list<Stream*> open_;  ///< Oldest first.
  std::optional<Listener> listener_;
};

}  // namespace schedulerd
