#include "tests/unit/runner/fixture.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "common/protocol/output.hpp"
#include "common/protocol/rendezvous.hpp"

namespace schedulerd {

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

std::string contents(const std::string& path) {
  const auto bytes = read_file(path, 64 << 20);
  return bytes ? *bytes : "";
}

bool is_running(pid_t pid) {
  const std::string line = contents(fmt::format("/proc/{}/stat", pid));
  return !line.empty() && line.find(") Z ") == std::string::npos;
}

void RunnerTest::SetUp() {
  folder = testing::TempDir() + "runner-XXXXXX";
  ASSERT_NE(::mkdtemp(folder.data()), nullptr);
  ::chmod(folder.c_str(), 0755);
  // Too long for a socket address, as some users' are.
  state = folder + '/' + std::string(110, 's');
}

void RunnerTest::TearDown() {
  if (runner > 0) {
    ::kill(runner, SIGTERM);
    await_runner_exit();
  }
  std::filesystem::remove_all(folder);
}

protocol::Hello RunnerTest::start_runner(const std::string& preamble, const std::string& options) {
  std::array<int, 2> ends{};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor{ends[0]};
  reader_ = {};
  const std::string script = fmt::format("{}\nexec '{}' --state-dir '{}' {}", preamble, program, state, options);
  runner = ::fork();
  if (runner == 0) {
    ::dup2(ends[1], STDIN_FILENO);
    ::execl("/bin/bash", "bash", "--norc", "-ec", script.c_str(), nullptr);
    ::_exit(127);
  }
  ::close(ends[1]);
  if (options.starts_with("--on-demand")) return std::get<protocol::Hello>(receive());
  return {};
}

protocol::Hello RunnerTest::reconnect() {
  socket_ = *protocol::reach_runner({state});
  ::fcntl(socket_.get(), F_SETFL, 0);
  reader_ = {};
  return std::get<protocol::Hello>(receive());
}

void RunnerTest::disconnect() { socket_ = {}; }

void RunnerTest::await_runner_exit() {
  int status = 0;
  ::waitpid(std::exchange(runner, 0), &status, 0);
  EXPECT_TRUE(status == 0 || status == SIGKILL) << status;
}

protocol::Start RunnerTest::job(Action action, Process process) {
  return {.key = {++last_id_, 1}, .job = "test", .action = std::move(action), .process = std::move(process)};
}

RunKey RunnerTest::start(Action action, Process process) {
  const protocol::Start message = job(std::move(action), std::move(process));
  send(message);
  return message.key;
}

void RunnerTest::send(const protocol::Message& message) {
  std::string bytes;
  protocol::encode(message, bytes);
  ASSERT_TRUE(write_all(socket_.get(), bytes));
}

protocol::Message RunnerTest::receive() {
  while (true) {
    if (auto message = *reader_.next()) return *std::move(message);
    pollfd ready{socket_.get(), POLLIN};
    std::array<char, 4096> buffer{};
    const ssize_t count = ::poll(&ready, 1, 60'000) == 1 ? ::read(socket_.get(), buffer.data(), buffer.size()) : 0;
    if (count <= 0) throw std::runtime_error{"the runner says nothing"};
    reader_.feed({buffer.data(), static_cast<std::size_t>(count)});
  }
}

Ending RunnerTest::await_end(RunKey key) {
  while (!endings_.contains(key)) {
    const protocol::Message message = receive();
    if (const auto* ended = std::get_if<protocol::Ended>(&message)) endings_[ended->key] = ended->ending;
  }
  return endings_.extract(key).mapped();
}

std::string RunnerTest::output_of(RunKey key) const {
  std::string text;
  const std::string path = output_path(state, key);
  for (auto piece = *read_output(path, 0); !piece.bytes.empty(); piece = *read_output(path, piece.next)) {
    text += piece.bytes;
  }
  return text;
}

pid_t RunnerTest::printed_pid(RunKey key) const {
  EXPECT_TRUE(eventually([&] { return output_of(key).ends_with('\n'); }));
  return std::stoi(output_of(key));
}

std::string RunnerTest::write_file(const std::string& name, std::string_view text, mode_t mode) const {
  std::string path = folder + '/' + name;
  EXPECT_TRUE(write_all(Descriptor{::creat(path.c_str(), mode)}.get(), text));
  return path;
}

}  // namespace schedulerd
