#include "daemon/runner/launch.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/runner/clone.hpp"

namespace schedulerd::runner {
namespace {

/// A pipe from a child, with our end out of the way of later children.
Result<Pipe> pipe_from_child() {
  Pipe pipe = make_pipe();
  if (pipe.reader) pipe.reader = Descriptor{::fcntl(pipe.reader.get(), F_DUPFD_CLOEXEC, low_descriptors)};
  // Only our end is non-blocking: a job that writes faster than we read must wait, not fail with EAGAIN.
  if (!pipe.reader || ::fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK) != 0) return os_error("make a pipe");
  return pipe;
}

/// A file rather than a pipe, so that nobody has to feed it.
Result<Descriptor> input_holding(std::string_view bytes) {
  if (bytes.empty()) return Descriptor{};
  Descriptor file{::memfd_create("stdin", MFD_CLOEXEC)};
  if (!file || !write_all(file.get(), bytes) || ::lseek(file.get(), 0, SEEK_SET) != 0) {
    return os_error("prepare standard input");
  }
  return file;
}

}  // namespace

Result<ChildPipes> ChildPipes::make() {
  auto output = pipe_from_child();
  if (!output) return output.error();
  auto report = pipe_from_child();
  if (!report) return report.error();
  return ChildPipes{*std::move(output), *std::move(report)};
}

Status Launch::prepare() {
  const protocol::Start& start = child_.start;
  auto command = command_line(start);
  if (!command) return command.error();
  child_.command = *std::move(command);

  const auto* request = std::get_if<HttpRequest>(&start.action);
  auto input = input_holding(request != nullptr ? protocol::encode_request(*request) : start.process.input);
  if (!input) return input.error();
  input_ = *std::move(input);

  const Process& process = start.process;
  const bool own_user = (process.user.empty() || process.user == child_.account.name) && process.group.empty();
  // Under a memory limit the child must not share our memory: the OOM killer ends all who share its victim's.
  if (own_user && process.environment_file.empty() && !process.limits.memory) {
    child_.image = make_image(child_.command, start, child_.account, {});
  }
  return {};
}

Result<Launch::Begun> Launch::begin(ChildPipes pipes, int cgroup, Poller& poller, Poller::Handler on_report) {
  if (const Status prepared = prepare(); !prepared) return prepared.error();
  auto& [output, report] = pipes;
  child_.input = input_.get();
  child_.output = output.writer.get();
  child_.report = report.writer.get();

  const pid_t pid = clone_child(enter_child, &child_, child_.image ? stack_ : std::span<std::byte>{}, cgroup);
  if (pid < 0) {
    errno = -pid;
    return os_error("start a process");
  }
  ++crowd_;
  output_ = std::move(output.writer);
  report_writer_ = std::move(report.writer);
  report_reader_.emplace(poller, std::move(report.reader), std::move(on_report));
  return Begun{pid, std::move(output.reader)};
}

bool Launch::read_report() {
  std::array<char, 512> buffer;
  while (true) {
    const ssize_t count = ::read(report_reader_->get(), buffer.data(), buffer.size());
    if (count <= 0) return count == 0;
    report_.append(buffer.data(), count);
    close_child_ends();
  }
}

std::optional<std::string> Launch::conclude(FoundAccounts& accounts) const {
  if (report_.size() <= 1) return std::nullopt;
  Findings findings = read_findings(child_, std::string_view{report_}.substr(1));
  if (findings.account) accounts.note(child_.start.process, *std::move(findings.account), made_);
  return findings.failure;
}

void Launch::close_child_ends() {
  if (!report_writer_) return;
  input_ = {};
  output_ = {};
  report_writer_ = {};
  --crowd_;
}

}  // namespace schedulerd::runner
