#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/file.hpp"
#include "common/base/time.hpp"

namespace schedulerd::ctl {

/// `SCHEDULERD_SOCKET`, else the user's own socket if a daemon listens there, else the system's.
std::string usual_socket();

/// Lines to and from the daemon, over a blocking socket. Throws `Failure`.
class Connection {
 public:
  /// With `patience`, a daemon that is silent for that long counts as absent.
  Connection(std::string path, std::optional<Duration> patience);

  void send(std::string_view bytes);

  /// The next line, valid until the next call. `while_idle`, if set, is called a few times a second until it comes.
  std::string_view receive(const std::function<void()>& while_idle);

 private:
  void read_more(const std::function<void()>& while_idle);

  std::string path_;
  Descriptor socket_;
  std::string received_;
  std::size_t taken_ = 0;
};

}  // namespace schedulerd::ctl
