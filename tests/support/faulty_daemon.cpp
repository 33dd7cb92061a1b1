// The daemon, except that it throws at the stage $FAULT_STAGE of the job $FAULT_JOB while the file $FAULT_FILE exists.

#include <array>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "daemon/app/daemon.hpp"

int main(int argc, char** argv) {
  const auto inject = [](schedulerd::Stage stage, std::string_view job) {
    constexpr std::array<std::string_view, 6> stages{"load", "plan", "admit", "launch", "finish", "react"};
    if (stages.at(static_cast<std::size_t>(stage)) == std::getenv("FAULT_STAGE") && job == std::getenv("FAULT_JOB") &&
        std::filesystem::exists(std::getenv("FAULT_FILE"))) {
      throw std::runtime_error{"injected fault"};
    }
  };
  return schedulerd::run_daemon(argc, argv, {.before_step = inject});
}
