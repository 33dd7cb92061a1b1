#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "common/base/time.hpp"

namespace schedulerd {

using Words = std::vector<std::string>;
using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct ShellText {
  std::string text;
  bool operator==(const ShellText&) const = default;
};

struct HttpRequest {
  std::string url;     ///< `${NAME}` here and in `headers` is filled at launch from the run's environment.
  std::string method;  ///< Empty for GET, or POST if there is a body.
  NamedValues headers;
  std::optional<std::string> body;
  std::vector<int> expect_status;  ///< Empty for any 2xx.
  bool operator==(const HttpRequest&) const = default;
};

/// What a run does.
using Action = std::variant<Words, ShellText, HttpRequest>;

struct Limits {
  std::optional<std::int64_t> memory;  ///< Bytes.
  std::optional<double> cpu;           ///< Cores.
  std::optional<std::int64_t> tasks;
  bool operator==(const Limits&) const = default;
};

enum class Leftovers : std::uint8_t { leave, kill };

/// The surroundings in which an action runs. An empty text means the default.
struct Process {
  std::string user;
  std::string group;
  std::string directory;
  int umask = 022;
  int nice = 0;
  std::string input;
  NamedValues environment;
  std::string environment_file;
  bool inherit_environment = false;
  Words wrapper;
  Words shell;
  Limits limits;
  std::optional<Duration> timeout;  ///< The default of an HTTP job is filled in when the job is read.
  Duration kill_grace = 10s;
  Leftovers leftovers = Leftovers::leave;

  bool operator==(const Process&) const = default;
};

}  // namespace schedulerd
