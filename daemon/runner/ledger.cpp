#include "daemon/runner/ledger.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "common/base/text.hpp"
#include "daemon/runner/clone.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {
namespace {

/// The file is a `pid_space`, then these.
struct Entry {
  std::int64_t pid = 0;  ///< Also the run's session.
  RunId run = 0;
  /// On the boot clock. A process with this pid that is no younger is the very one that signed.
  timespec signed_at{};
};

/// Pids mean something only within one boot and one namespace.
std::uint64_t pid_space() {
  struct stat space {};
  ::stat("/proc/self/ns/pid", &space);
  return stable_hash(boot_id(), space.st_ino);
}

std::map<pid_t, Entry> read_entries(int file) {
  std::map<pid_t, Entry> entries;
  std::uint64_t space = 0;
  if (::pread(file, &space, sizeof space, 0) != sizeof space || space != pid_space()) return entries;
  Entry entry;
  for (off_t at = sizeof space; ::pread(file, &entry, sizeof entry, at) == sizeof entry; at += sizeof entry) {
    if (entry.pid > 1) entries[entry.pid] = entry;
  }
  return entries;
}

struct Sighting {
  char state = 0;
  pid_t session = 0;
  std::int64_t start_tick = 0;
};

std::optional<Sighting> look_at(pid_t pid) {
  const std::string line = read_or_empty(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = line.rfind(')');
  Sighting seen;
  constexpr const char* format = ") %c %*s %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %jd";
  std::intmax_t tick = 0;
  if (name_end == std::string::npos || std::sscanf(&line[name_end], format, &seen.state, &seen.session, &tick) != 3)
    return {};
  seen.start_tick = tick;
  return seen;
}

bool is_signer(const Entry& entry) {
  const auto seen = look_at(entry.pid);
  const std::int64_t rate = ::sysconf(_SC_CLK_TCK);
  return seen && seen->start_tick <= entry.signed_at.tv_sec * rate + entry.signed_at.tv_nsec * rate / 1'000'000'000;
}

bool carries_run(pid_t pid, RunId run) {
  const std::string environment = '\0' + read_or_empty(fmt::format("/proc/{}/environ", pid));
  return environment.find(fmt::format("{0}SCHEDULERD_RUN={1}{0}", '\0', run)) != std::string::npos;
}

/// Kills the members of the runs' sessions. True if there were none. A session is `proven` to be a run's by its
/// leader's age or, with the leader gone, by a member's environment.
bool sweep(const std::map<pid_t, Entry>& entries, std::set<pid_t>& proven) {
  bool clear = true;
  for (const std::string& name : names_in("/proc")) {
    const pid_t pid = std::atoi(name.c_str());
    const auto seen = pid > 0 ? look_at(pid) : std::nullopt;
    if (!seen || seen->state == 'Z') continue;
    const auto entry = entries.find(seen->session);
    if (entry == entries.end()) continue;
    if (!proven.contains(seen->session) && !carries_run(pid, entry->second.run)) continue;
    proven.insert(seen->session);
    ::kill(pid, SIGKILL);
    clear = false;
  }
  return clear;
}

void end_survivors(const std::map<pid_t, Entry>& entries) {
  if (entries.empty()) return;
  std::set<pid_t> proven;
  for (const auto& [pid, entry] : entries) {
    if (is_signer(entry)) proven.insert(pid);
  }
  wait_until([&] { return sweep(entries, proven); });
}

}  // namespace

void LedgerSlot::sign(RunId run) const {
  if (file < 0) return;
  Entry entry{system_call(SYS_getpid), run};
  system_call(SYS_clock_gettime, CLOCK_BOOTTIME, &entry.signed_at);
  system_call(SYS_pwrite64, file, &entry, sizeof entry, position);
}

Ledger::Ledger(Descriptor file) : file_(std::move(file)), end_(sizeof(std::uint64_t)) {
  end_survivors(read_entries(file_.get()));
  // Overwritten rather than truncated, and with room to spare, so that it works on when the disk is full.
  struct stat about {};
  ::fstat(file_.get(), &about);
  std::vector<std::uint64_t> blank(std::max<off_t>(about.st_size, 16384) / sizeof(std::uint64_t));
  blank.front() = pid_space();
  std::ignore = ::pwrite(file_.get(), blank.data(), blank.size() * sizeof(std::uint64_t), 0);
}

LedgerSlot Ledger::take() {
  if (vacant_.empty()) return {file_.get(), std::exchange(end_, end_ + sizeof(Entry))};
  const LedgerSlot slot{file_.get(), vacant_.back()};
  vacant_.pop_back();
  return slot;
}

void Ledger::release(LedgerSlot slot) {
  if (slot.file < 0) return;
  const Entry blank;
  std::ignore = ::pwrite(slot.file, &blank, sizeof blank, slot.position);
  vacant_.push_back(slot.position);
}

}  // namespace schedulerd::runner
