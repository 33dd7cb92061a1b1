#pragma once

#include <string>
#include <variant>

#include "daemon/host/log.hpp"

namespace schedulerd {

/// The daemon's command line. Paths are absolute.
struct Options {
  std::string config_directory;
  std::string state_directory;
  std::string socket;
  Level log_level = Level::info;
  bool container = false;
};

/// The options, or the status to exit with once help or a complaint has been printed.
std::variant<Options, int> read_options(int argc, char** argv);

}  // namespace schedulerd
