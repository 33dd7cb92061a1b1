#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <functional>
#include <map>
#include <string>

#include "common/base/file.hpp"
#include "common/protocol/messages.hpp"

namespace schedulerd {

/// Plays the daemon to a real runner.
class RunnerTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Starts a runner as the daemon does, after `preamble` in a shell, and gives its greeting.
  protocol::Hello start_runner(const std::string& preamble = "", const std::string& options = "--on-demand");
  protocol::Hello reconnect();
  void disconnect();
  void await_runner_exit();

  /// A `Start` with a new key.
  protocol::Start job(Action action, Process process = {});
  RunKey start(Action action, Process process = {});
  void send(const protocol::Message& message);
  protocol::Message receive();
  Ending await_end(RunKey key);
  Ending run(Action action, Process process = {}) { return await_end(start(std::move(action), std::move(process))); }

  std::string output_of(RunKey key) const;

  /// Waits for the run to print a line, and gives the number on it.
  pid_t printed_pid(RunKey key) const;

  /// Makes a file in `folder`, and gives its path.
  std::string write_file(const std::string& name, std::string_view text, mode_t mode = 0644) const;

  std::string folder;
  std::string state;
  std::string program = PROGRAM_DIR "/schedulerd-runner";
  pid_t runner = 0;

 private:
  Descriptor socket_;
  protocol::MessageReader reader_;
  std::map<RunKey, Ending> endings_;
  RunId last_id_ = 0;
};

[[nodiscard]] bool eventually(const std::function<bool()>& condition);
[[nodiscard]] bool is_running(pid_t pid);
[[nodiscard]] std::string contents(const std::string& path);

}  // namespace schedulerd
