#include "daemon/runner/cgroups.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "daemon/runner/clone.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {
namespace {

constexpr std::string_view own_leaf = "/runner";
constexpr std::string_view run_prefix = "run-";

/// The folder of the cgroup that we were started in, or "".
std::string own_cgroup() {
  const std::string lines = '\n' + read_or_empty("/proc/self/cgroup");
  const std::size_t found = lines.find("\n0::");
  if (found == std::string::npos) return "";
  std::string path = lines.substr(found + 4, lines.find('\n', found + 4) - found - 4);
  if (path.ends_with(own_leaf)) path.resize(path.size() - own_leaf.size());
  for (const std::string mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    if (::access((mount + path + "/cgroup.events").c_str(), F_OK) == 0) return mount + path;
  }
  return "";
}

}  // namespace

Descriptor Cgroup::open() const { return Descriptor{::open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)}; }

bool Cgroup::populated() const { return number("cgroup.events", "populated ") == 1; }

std::vector<pid_t> Cgroup::members() const {
  const std::string lines = read_or_empty(path_ + "/cgroup.procs");
  std::vector<pid_t> pids;
  for (std::size_t at = 0; at < lines.size(); at = std::min(lines.find('\n', at), lines.size()) + 1) {
    // A member from outside our pid namespace is listed as 0.
    if (const pid_t pid = std::atoi(&lines[at]); pid > 0) pids.push_back(pid);
  }
  return pids;
}

void Cgroup::kill() const {
  if (write("cgroup.kill", "1")) return;
  for (const pid_t pid : members()) ::kill(pid, SIGKILL);  // Before Linux 5.14.
}

void Cgroup::measure(Ending& ending) const {
  if (const auto used = number("cpu.stat", "usage_usec ")) ending.cpu_time = Duration{*used};
  if (const auto peak = number("memory.peak", "")) ending.peak_memory = peak;
  if (ending.exit_code != 0 && number("memory.events", "oom_kill ") > 0) ending.reason = "out of memory";
}

bool Cgroup::remove() const {
  if (::rmdir(path_.c_str()) == 0 || errno == ENOENT) return true;
  if (populated()) return false;
  // The run has made cgroups of its own.
  for (const std::string& name : names_in(path_)) {
    const Cgroup inner{path_ + '/' + name};
    if (name != "." && name != ".." && inner.open() && !inner.remove()) return false;
  }
  return ::rmdir(path_.c_str()) == 0;
}

bool Cgroup::write(const char* file, std::string_view text) const {
  const Descriptor control{::open((path_ + '/' + file).c_str(), O_WRONLY | O_CLOEXEC)};
  return control && ::write(control.get(), text.data(), text.size()) >= 0;
}

std::optional<std::int64_t> Cgroup::number(const char* file, std::string_view label) const {
  const std::string text = read_or_empty(path_ + '/' + file);
  const std::size_t found = text.find(label);
  if (text.empty() || found == std::string::npos) return std::nullopt;
  return std::atoll(&text[found + label.size()]);
}

std::optional<Cgroups> Cgroups::take_over(bool end_survivors) {
  const std::string path = own_cgroup();
  if (path.empty() || system_call(SYS_clone3, nullptr, 0) != -EINVAL) return std::nullopt;
  const Cgroup root{path};
  if (!std::ranges::all_of(root.members(), [](pid_t pid) { return pid == ::getpid(); })) return std::nullopt;

  // A cgroup whose children have controllers may not have members itself.
  const std::string leaf = path + std::string{own_leaf};
  ::mkdir(leaf.c_str(), 0755);
  if (!Cgroup{leaf}.write("cgroup.procs", "0")) return std::nullopt;
  std::ignore = root.write("cgroup.subtree_control", "+memory");

  Cgroups cgroups{path};
  for (const std::string& name : names_in(path)) {
    if (name.starts_with(run_prefix)) cgroups.discard(Cgroup{fmt::format("{}/{}", path, name)});
  }
  if (end_survivors) {
    for (const Cgroup& cgroup : cgroups.occupied_) cgroup.kill();
    wait_until([&] {
      cgroups.tidy();
      return cgroups.occupied_.empty();
    });
  }
  return cgroups;
}

Result<Cgroup> Cgroups::make(const Limits& limits) {
  auto cgroup = spare_ ? *std::exchange(spare_, std::nullopt) : make_empty();
  if (!cgroup) return cgroup;
  const Status applied = apply(*cgroup, limits);
  if (applied) return cgroup;
  discard(*std::move(cgroup));
  return applied.error();
}

void Cgroups::make_spare() {
  if (spare_) return;
  if (auto cgroup = make_empty()) spare_ = *std::move(cgroup);
}

void Cgroups::discard(Cgroup cgroup) {
  if (!cgroup.remove()) occupied_.push_back(std::move(cgroup));
}

void Cgroups::tidy() {
  std::erase_if(occupied_, [](const Cgroup& cgroup) { return cgroup.remove(); });
}

Result<Cgroup> Cgroups::make_empty() {
  while (true) {
    std::string path = fmt::format("{}/{}{}", root_, run_prefix, ++serial_);
    if (::mkdir(path.c_str(), 0755) == 0) return Cgroup{std::move(path)};
    if (errno != EEXIST) return os_error("make a cgroup");
  }
}

Status Cgroups::apply(const Cgroup& cgroup, const Limits& limits) const {
  // A controller makes every launch dearer, so it is turned on only once a job needs it.
  const auto set = [&](std::string_view name, const std::string& controller, const std::string& value) -> Status {
    const std::string action = fmt::format("enforce limits.{}", name);
    if (!Cgroup{root_}.write("cgroup.subtree_control", '+' + controller)) {
      return Error{fmt::format("cannot {}: the runner's cgroup lacks the {} controller", action, controller)};
    }
    return cgroup.write((controller + ".max").c_str(), value) ? Status{} : os_error(action);
  };
  Status status;
  if (limits.memory) {
    status = set("memory", "memory", std::to_string(*limits.memory));
    std::ignore = cgroup.write("memory.swap.max", "0");  // Absent where there is no swap to escape to.
  }
  if (status && limits.cpu) {
    // The kernel takes no quota under a millisecond.
    const std::int64_t period = *limits.cpu < 0.01 ? 1'000'000 : 100'000;
    status = set("cpu", "cpu", fmt::format("{} {}", static_cast<std::int64_t>(*limits.cpu * period), period));
  }
  if (status && limits.tasks) status = set("tasks", "pids", std::to_string(*limits.tasks));
  return status;
}

}  // namespace schedulerd::runner
