#pragma once

#include <string>
#include <string_view>

namespace schedulerd {

// Where things are unless an option says otherwise: the system's places for root, the XDG ones for anybody else.

constexpr std::string_view system_socket_path = "/run/schedulerd/control.sock";

[[nodiscard]] std::string default_config_dir();
[[nodiscard]] std::string default_state_dir();

/// In the default state directory for a user who has no `XDG_RUNTIME_DIR`.
[[nodiscard]] std::string default_socket_path();

}  // namespace schedulerd
