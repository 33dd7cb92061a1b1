#include "daemon/runner/echo.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <tuple>

#include "common/base/text.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {
namespace {

/// With a job's name it stays within `PIPE_BUF`, which a pipe takes whole or not at all.
constexpr std::size_t longest_line = PIPE_BUF - 512;

/// Writes whole lines, so that the daemon's log never lands in the middle of one.
[[noreturn]] void relay(int pipe) {
  ::dup2(pipe, STDIN_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  std::array<char, PIPE_BUF> buffer;
  std::size_t held = 0;
  for (ssize_t count = 0; (count = ::read(STDIN_FILENO, buffer.data() + held, buffer.size() - held)) > 0;) {
    held += count;
    const std::string_view bytes{buffer.data(), held};
    const std::string_view lines = bytes.substr(0, bytes.rfind('\n') + 1);
    pollfd room{STDOUT_FILENO, POLLOUT};
    ::poll(&room, 1, -1);
    std::ignore = write_all(STDOUT_FILENO, lines);
    held = std::shift_left(buffer.begin(), buffer.begin() + held, std::ssize(lines)) - buffer.begin();
  }
  ::_exit(0);
}

}  // namespace

Result<Echo> Echo::start() {
  Pipe pipe = make_pipe();
  const pid_t child = pipe.writer ? ::fork() : -1;
  if (child < 0) return os_error("start copying output");
  if (child == 0) relay(pipe.reader.get());
  ::fcntl(pipe.writer.get(), F_SETFL, O_NONBLOCK);
  ::fcntl(pipe.writer.get(), F_SETPIPE_SZ, 1 << 20);
  return Echo{std::move(pipe.writer)};
}

void Echo::copy_lines(std::string_view job, std::string& pending) {
  const std::string prefix = printable(job).substr(0, 500) + ": ";
  std::string batch;
  std::string_view rest = pending;
  while (true) {
    const std::size_t newline = rest.substr(0, longest_line + 1).find('\n');
    if (newline == std::string_view::npos && rest.size() <= longest_line) break;
    const std::string_view line = rest.substr(0, std::min(newline, longest_line));
    if (batch.size() + prefix.size() + line.size() >= PIPE_BUF) send(std::exchange(batch, {}));
    batch.append(prefix).append(line).push_back('\n');
    rest.remove_prefix(line.size() + (newline == line.size() ? 1 : 0));
  }
  if (!batch.empty()) send(batch);
  std::string{rest}.swap(pending);
}

void Echo::send(std::string_view lines) {
  const auto offer = [&](std::string_view text) { return ::write(pipe_.get(), text.data(), text.size()) > 0; };
  if (dropped_ > 0 && offer(fmt::format("schedulerd: left out {} of output here\n", counted(dropped_, "line")))) {
    dropped_ = 0;
  }
  if (dropped_ > 0 || !offer(lines)) dropped_ += std::ranges::count(lines, '\n');
}

}  // namespace schedulerd::runner
