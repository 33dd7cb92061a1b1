#include "daemon/runner/run.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/protocol/output.hpp"

namespace schedulerd::runner {
namespace {

/// How long a run's end waits for descendants that the kernel cannot kill, such as those stuck on a dead mount.
constexpr Duration patience_after_kill = 5s;

Deadline after(Duration duration) { return monotonic_now() + std::min<Duration>(duration, std::chrono::years{1000}); }

Duration to_duration(timeval time) { return std::chrono::seconds{time.tv_sec} + Duration{time.tv_usec}; }

/// `schedulerd-http` ends its output with a line that says what went wrong.
std::string http_failure(std::string_view tail) {
  const std::size_t found = tail.rfind(protocol::http_failure_prefix);
  if (found == std::string_view::npos) return "";
  tail.remove_prefix(found + protocol::http_failure_prefix.size());
  return printable(tail.substr(0, tail.find('\n')));
}

}  // namespace

Run::Run(protocol::Start start)
    : known_{start.key, start.job, start.due},
      start_(std::make_unique<protocol::Start>(std::move(start))),
      kill_grace_(start_->process.kill_grace),
      leftovers_(start_->process.leftovers),
      is_http_(std::holds_alternative<HttpRequest>(start_->action)) {}

void Run::launch(Workshop& workshop, Poller::Handler on_report) {
  ending_.started = read_clocks().wall;
  const Status begun = begin(workshop, std::move(on_report));
  start_.reset();
  phase_ = begun ? Phase::running : Phase::never_launched;
  if (begun) return;
  launch_.reset();
  ending_.kind = Ending::Kind::launch_failed;
  ending_.reason = begun.error().message;
}

Status Run::begin(Workshop& workshop, Poller::Handler on_report) {
  std::optional<Duration> timeout = start_->process.timeout;
  if (timeout && start_->end_by) {
    timeout = std::min(*timeout, *start_->end_by - read_clocks().uptime.time_since_epoch());
    if (*timeout <= 0us) return Error{"this host was held up until the job's lock had run out"};
  }
  auto pipes = workshop.spare_pipes ? std::exchange(workshop.spare_pipes, Error{}) : ChildPipes::make();
  if (!pipes) return pipes.error();
  const std::int64_t output_limit = start_->output_limit;
  Descriptor cgroup;
  if (workshop.cgroups) {
    auto made = workshop.cgroups->make(start_->process.limits);
    if (!made) return made.error();
    cgroup = tree_.cgroup.emplace(*std::move(made)).open();
    if (!cgroup) return os_error("open the run's cgroup");
  } else if (start_->process.limits == Limits{}) {
    ledger_ = workshop.ledger.take();
  } else {
    return Error{"cannot enforce limits: the runner has no cgroup of its own, as schedulerd-runner.service gives it"};
  }

  std::optional<Account> target = workshop.accounts.find(start_->process, asked_for_);
  launch_ = std::make_unique<Launch>(Child{.start = std::move(*start_),
                                           .account = workshop.account,
                                           .target = std::move(target),
                                           .open_files = workshop.open_files,
                                           .ledger = ledger_},
                                     workshop.crowd);
  auto begun = launch_->begin(*std::move(pipes), cgroup.get(), workshop.poller, std::move(on_report));
  if (!begun) return begun.error();
  tree_.leader = begun->pid;
  if (timeout) deadline_ = after(*timeout);

  std::string path = output_path(workshop.state_directory, known_.key);
  ::unlink(path.c_str());  // A store that was started afresh gives out the same numbers again.
  capture_ =
      std::make_unique<Capture>(workshop.poller, std::move(begun->output), OutputWriter{std::move(path), output_limit},
                                workshop.echo ? &*workshop.echo : nullptr, known_.job);
  return {};
}

bool Run::read_report(Workshop& workshop) {
  if (!launch_ || (!launch_->read_report() && !tree_.leader_reaped)) return false;
  const auto failure = launch_->conclude(workshop.accounts);
  launch_.reset();
  if (failure) {
    ending_.kind = Ending::Kind::launch_failed;
    ending_.reason = *failure;
  } else if (ending_.kind == Ending::Kind::exited) {
    known_.started = ending_.started;
  }
  return known_.started.has_value();
}

void Run::stop(Ending::Kind kind, std::string_view reason) {
  if (phase_ != Phase::waiting && (phase_ != Phase::running || ending_.kind != Ending::Kind::exited)) return;
  ending_.kind = kind;
  ending_.reason = launch_ && kind == Ending::Kind::timed_out ? "it hung before it reached its program" : reason;
  if (phase_ == Phase::waiting) {
    phase_ = Phase::never_launched;
  } else {
    terminate();
  }
}

void Run::terminate() {
  tree_.terminate();
  phase_ = Phase::terminating;
  deadline_ = after(kill_grace_);
}

void Run::deadline_passed() {
  deadline_.reset();
  if (phase_ == Phase::running) {
    stop(Ending::Kind::timed_out);
  } else if (phase_ == Phase::terminating) {
    tree_.kill();
    phase_ = Phase::killed;
    deadline_ = after(patience_after_kill);
  } else {
    phase_ = Phase::unkillable;
  }
}

void Run::leader_exited(int status, const rusage& usage) {
  tree_.leader_reaped = true;
  if (WIFEXITED(status)) ending_.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) ending_.signal = WTERMSIG(status);
  ending_.finished = read_clocks().wall;
  ending_.cpu_time = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
  ending_.peak_memory = std::int64_t{usage.ru_maxrss} * 1024;
  if (phase_ == Phase::running && leftovers_ == Leftovers::kill && tree_.alive()) terminate();
}

bool Run::over() const {
  if (phase_ == Phase::never_launched) return true;
  return tree_.leader_reaped && (phase_ == Phase::running || phase_ == Phase::unkillable || !tree_.alive());
}

Ending Run::conclude(Workshop& workshop) {
  if (ending_.kind == Ending::Kind::launch_failed) {
    ending_ = {.kind = ending_.kind, .started = ending_.started, .reason = ending_.reason};
  } else if (tree_.cgroup) {
    tree_.cgroup->measure(ending_);
  }
  if (ending_.kind != Ending::Kind::exited) ending_.finished = read_clocks().wall;
  if (capture_) capture_->conclude(ending_);
  if (is_http_ && ending_.exit_code > 0 && ending_.reason.empty()) ending_.reason = http_failure(ending_.output_tail);
  if (tree_.cgroup) workshop.cgroups->discard(*tree_.cgroup);
  workshop.ledger.release(ledger_);
  return std::move(ending_);
}

std::unique_ptr<Capture> Run::take_open_output() {
  return capture_ && capture_->open() ? std::move(capture_) : nullptr;
}

}  // namespace schedulerd::runner
