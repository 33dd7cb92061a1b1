#include "daemon/runner/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/close_range.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <system_error>

#include "common/base/text.hpp"
#include "common/protocol/wire.hpp"
#include "daemon/runner/clone.hpp"
#include "daemon/runner/environment_file.hpp"

namespace schedulerd::protocol {
template <>
constexpr auto fields<runner::Account> =
    std::tuple{&runner::Account::uid,  &runner::Account::gid,   &runner::Account::name,
               &runner::Account::home, &runner::Account::shell, &runner::Account::groups};
}  // namespace schedulerd::protocol

namespace schedulerd::runner {
namespace {

constexpr int report_descriptor = 3;

/// The end of a report. With no `error`, the reason follows as text.
struct Failure {
  int step = 0;
  int error = 0;
};

/// Goes before an `Account` in a report, where no `Failure` starts with it.
constexpr char account_mark = 'a';

/// Stands in for an error number: the program is there, yet `exec` says that something is not.
constexpr int no_interpreter = 4096;

[[noreturn]] void give_up(int report, Failure failure, std::string_view text = {}) {
  system_call(SYS_write, report, &failure, sizeof failure);
  system_call(SYS_write, report, text.data(), text.size());
  while (true) system_call(SYS_exit_group, 127);
}

// Each step gives a negated error number if it fails.

long leave_descriptor_table(Child& child) {
  const long result = system_call(SYS_close_range, low_descriptors, ~0U, CLOSE_RANGE_UNSHARE);
  system_call(SYS_write, child.report, "", 1);
  return result;
}

// This comes while we still hold the runner's lock, so no successor can read the ledger too early.
long sign_ledger(Child& child) {
  child.ledger.sign(child.start.key.id);
  return 0;
}

long start_session(Child&) { return system_call(SYS_setsid); }

long connect_streams(Child& child) {
  long result = child.input < 0 ? 0 : system_call(SYS_dup3, child.input, STDIN_FILENO, 0);
  if (result >= 0) result = system_call(SYS_dup3, child.output, STDOUT_FILENO, 0);
  if (result >= 0) result = system_call(SYS_dup3, child.output, STDERR_FILENO, 0);
  if (result >= 0) result = system_call(SYS_dup3, child.report, report_descriptor, O_CLOEXEC);
  return result;
}

// What follows may hang, and must not keep the pipes of other runs open meanwhile.
long close_other_descriptors(Child&) { return system_call(SYS_close_range, report_descriptor + 1, ~0U, 0); }

// The runner neither catches nor ignores any signal, so the mask is all that there is to undo.
long unblock_signals(Child&) {
  const std::uint64_t none = 0;
  return system_call(SYS_rt_sigprocmask, SIG_SETMASK, &none, nullptr, sizeof none);
}

// It fails only if somebody has lowered the runner's hard limit, and then the run inherits that.
long limit_open_files(Child& child) {
  system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, &child.open_files, nullptr);
  return 0;
}

long set_umask(Child& child) { return system_call(SYS_umask, child.start.process.umask); }

long set_nice(Child& child) {
  const int nice = child.start.process.nice;
  const long result = system_call(SYS_setpriority, PRIO_PROCESS, 0, nice);
  // An unprivileged runner that was started nicer than this cannot go back, and that is no reason to run nothing.
  return nice >= 0 ? 0 : result;
}

long look_up_user(Child& child) {
  if (child.image || child.target) return 0;
  const auto account = find_account(child.start.process.user, child.start.process.group, child.account);
  if (!account) give_up(report_descriptor, {}, account.error().message);
  child.target = *account;
  std::string bytes{account_mark};
  protocol::WireWriter{bytes}.put(*account);
  return write_all(report_descriptor, bytes) ? 0 : -errno;
}

long change_user(Child& child) {
  if (child.image) return 0;
  if (!become(*child.target, child.account)) {
    const std::string& group = child.start.process.group;
    const std::string whom = in_quotes(child.target->name) + (group.empty() ? "" : " in group " + in_quotes(group));
    give_up(report_descriptor, {}, os_error("become user " + whom).message);
  }
  child.account = *child.target;
  return 0;
}

long enter_directory(Child& child) {
  const std::string& directory = child.start.process.directory;
  // Without a home we stay where the runner is, in the root.
  if (!directory.starts_with('/')) system_call(SYS_chdir, child.account.home.c_str());
  return directory.empty() ? 0 : system_call(SYS_chdir, directory.c_str());
}

long read_secrets(Child& child) {
  if (child.image) return 0;
  const std::string& path = child.start.process.environment_file;
  const auto secrets = path.empty() ? NamedValues{} : read_environment_file(path);
  if (!secrets) give_up(report_descriptor, {}, secrets.error().at("environmentFile").message);
  child.image = make_image(child.command, child.start, child.account, *secrets);
  return 0;
}

long execute(Child& child) {
  const Image& image = *child.image;
  long failure = -ENOENT;
  for (const std::string& path : image.candidates) {
    // A failed exec costs many times as much as this.
    const bool searching = image.candidates.size() > 1;
    if (searching && system_call(SYS_faccessat, AT_FDCWD, path.c_str(), F_OK) < 0) continue;
    failure = system_call(SYS_execve, path.c_str(), image.arguments.get(), image.environment.get());
    if (failure == -ENOENT && system_call(SYS_faccessat, AT_FDCWD, path.c_str(), F_OK) == 0) return -no_interpreter;
    if (failure != -EACCES) break;
  }
  return failure;
}

struct Step {
  long (*take)(Child&);
  std::string_view action;  ///< {0} is the program and {1} the directory.
};

// Limits come before the change of user, and every path that the job names comes after it.
constexpr std::array<Step, 14> steps{{
    {leave_descriptor_table, "leave the runner's descriptors"},
    {sign_ledger, "sign the ledger"},
    {start_session, "start a session"},
    {connect_streams, "connect input and output"},
    {close_other_descriptors, "close the runner's descriptors"},
    {unblock_signals, "unblock signals"},
    {limit_open_files, "limit open files"},
    {set_umask, "set the umask"},
    {set_nice, "set nice"},
    {look_up_user, "look up the user"},
    {change_user, "change the user"},
    {enter_directory, "enter the working directory {1}"},
    {read_secrets, "read the environment file"},
    {execute, "execute {0}"},
}};

std::string explain_error(int error) {
  if (error == no_interpreter) return "its interpreter is missing; check its #! line, also for a CRLF line end";
  const std::string words = std::generic_category().message(error);
  return error == ENOEXEC ? words + "; a script needs a #! line" : words;
}

std::string explain_failure(const Child& child, std::string_view report) {
  Failure failure;
  report.remove_prefix(report.copy(reinterpret_cast<char*>(&failure), sizeof failure));
  if (failure.error == 0) return std::string{report};
  const auto whole = [](const std::string& path) { return '"' + printable(path.substr(0, 1024)) + '"'; };
  const std::string action = fmt::format(fmt::runtime(steps.at(failure.step).action), whole(child.command.front()),
                                         whole(child.start.process.directory));
  return fmt::format("cannot {}: {}", action, explain_error(failure.error));
}

}  // namespace

void enter_child(void* child) {
  auto& self = *static_cast<Child*>(child);
  int report = self.report;
  for (int step = 0;; ++step) {
    const long result = steps[step].take(self);
    if (result < 0) give_up(report, {step, static_cast<int>(-result)});
    if (steps[step].take == connect_streams) report = report_descriptor;
  }
}

Findings read_findings(const Child& child, std::string_view report) {
  Findings findings;
  // Only a child that had no account writes one, and does so while it still has the runner's rights.
  if (!child.target && report.starts_with(account_mark)) {
    protocol::WireReader reader{report.substr(1)};
    reader.get(findings.account.emplace());
    if (reader.failed()) return {};  // It was killed while writing, as its ending will say.
    report = reader.rest();
  }
  if (!report.empty()) findings.failure = explain_failure(child, report);
  return findings;
}

}  // namespace schedulerd::runner
