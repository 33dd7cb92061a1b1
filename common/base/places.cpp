#include "common/base/places.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

namespace schedulerd {
namespace {

/// The XDG specification has an empty or relative path count as unset.
std::optional<std::string> folder_named_by(const char* variable) {
  const char* path = std::getenv(variable);
  if (path == nullptr || path[0] != '/') return std::nullopt;
  return path;
}

std::string own_home() {
  if (const auto home = folder_named_by("HOME")) return *home;
  const passwd* user = ::getpwuid(::geteuid());
  return user != nullptr ? user->pw_dir : "";
}

std::string xdg_place(const char* variable, const char* below_home) {
  const auto folder = folder_named_by(variable);
  return (folder ? *folder : own_home() + below_home) + "/schedulerd";
}

}  // namespace

std::string default_config_dir() {
  return ::geteuid() == 0 ? "/etc/schedulerd" : xdg_place("XDG_CONFIG_HOME", "/.config");
}

std::string default_state_dir() {
  return ::geteuid() == 0 ? "/var/lib/schedulerd" : xdg_place("XDG_STATE_HOME", "/.local/state");
}

std::string default_socket_path() {
  if (::geteuid() == 0) return std::string{system_socket_path};
  const auto runtime = folder_named_by("XDG_RUNTIME_DIR");
  return (runtime ? *runtime + "/schedulerd" : default_state_dir()) + "/control.sock";
}

}  // namespace schedulerd
