#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "ctl/client/connection.hpp"

namespace schedulerd::ctl {

/// What to do until a long call has its result. Either part may be empty.
struct Meanwhile {
  std::function<void(const Json& parameters)> on_notification;
  std::function<void()> while_idle;
};

/// The methods of docs/socket.md. Connects at the first call; a refusal or an absent daemon is a `Failure`.
class Client {
 public:
  /// Without a socket, the usual one.
  explicit Client(std::optional<std::string> socket) : socket_(std::move(socket)) {}

  /// From now on, a daemon that is silent for this long counts as absent.
  void give_up_after(Duration patience) { patience_ = patience; }

  /// Parameters that are null are left out.
  Json call(std::string_view method, const Json::Object& parameters = {}, const Meanwhile& meanwhile = {});

  /// For a result that is a long list: hands over the items as they are parsed.
  void call_for_each(std::string_view method, const Json::Object& parameters,
                     const std::function<void(const Json& item)>& take);

  /// For a long result that is only passed on: its JSON text, valid until the next call.
  std::string_view call_for_text(std::string_view method, const Json::Object& parameters);

  /// Passes on notifications until the daemon goes away.
  [[noreturn]] void listen(const Meanwhile& meanwhile);

  /// Does `work`, and starts it again whenever a daemon that it had reached goes away and comes back within a minute.
  void across_restarts(const std::function<void()>& work, const std::function<void()>& on_loss);

 private:
  void connect();
  void request(std::string_view method, const Json::Object& parameters);

  std::optional<std::string> socket_;
  std::optional<Duration> patience_;
  std::optional<Connection> connection_;
  std::string result_text_;
};

}  // namespace schedulerd::ctl
