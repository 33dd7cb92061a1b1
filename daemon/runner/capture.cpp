#include "daemon/runner/capture.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace schedulerd::runner {
namespace {

constexpr std::size_t tail_size = 8192;

std::string_view last_bytes(std::string_view bytes, std::size_t most) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), most));
}

}  // namespace

Capture::Capture(Poller& poller, Descriptor pipe, OutputWriter file, Echo* echo, std::string job)
    : pipe_(std::in_place, poller, std::move(pipe), [this] { read_some(); }),
      file_(std::move(file)),
      echo_(echo),
      job_(std::move(job)) {}

void Capture::conclude(Ending& ending) {
  // Up to and including the end of the pipe if that is there, but not for ever if something left behind writes on.
  int waiting = 0;
  if (pipe_) ::ioctl(pipe_->get(), FIONREAD, &waiting);
  for (std::size_t count = 1; pipe_ && count > 0 && waiting >= 0; waiting -= static_cast<int>(count)) {
    count = read_some();
  }
  end_line();
  ending.output_bytes = file_->size();
  ending.output_tail = std::exchange(tail_, {});
  if (!trouble_.empty()) ending.reason += (ending.reason.empty() ? "" : "; ") + trouble_;
  // Nobody would delete a file that the record does not tell of.
  if (ending.output_bytes == 0) file_.reset();
}

std::size_t Capture::read_some() {
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(pipe_->get(), buffer.data(), buffer.size());
  if (count > 0) keep({buffer.data(), static_cast<std::size_t>(count)});
  if (count == 0) {
    end_line();
    pipe_.reset();
  }
  return std::max<ssize_t>(count, 0);
}

void Capture::keep(std::string_view bytes) {
  if (file_) {
    const Status stored = file_->append(bytes);
    if (!stored && trouble_.empty()) trouble_ = stored.error().message;
    const std::string_view fresh = last_bytes(bytes, tail_size);
    tail_.erase(0, tail_.size() - last_bytes(tail_, tail_size - fresh.size()).size());
    tail_ += fresh;
  }
  if (echo_ != nullptr) echo_->copy_lines(job_, unechoed_ += bytes);
}

void Capture::end_line() {
  if (!unechoed_.empty()) echo_->copy_lines(job_, unechoed_ += '\n');
}

}  // namespace schedulerd::runner
