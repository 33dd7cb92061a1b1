#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/job/policy.hpp"
#include "common/job/process.hpp"
#include "common/job/trigger.hpp"

namespace schedulerd {

/// What many jobs have in common.
struct Profile {
  std::vector<Trigger> triggers;
  Words tags;
  Process process;
  Policy policy;
  std::string source;  ///< The path of its file; "added" or "submitted" if it came over the socket.
  Instant first_seen;  ///< When its source was first loaded.
};

/// A profile as jobs hold it. Equal ones are kept once, and so are the equal parts of different ones.
struct SharedProfile {
  std::vector<Trigger> triggers;
  Words tags;
  const Process& process;
  const Policy& policy;
  const std::string& source;
  Instant first_seen;

  operator Profile() const { return {triggers, tags, process, policy, source, first_seen}; }
};

/// A job's effective fields as plain values: defaults applied, variables, calendars and delay levels resolved.
struct Definition {
  std::string name;  ///< That of a user named by `access` has their name and a slash in front.
  std::string description;
  Words crons;  ///< The expression of each trigger, by position; empty where it has none.
  Action action;
  Profile profile;
};

/// The same as `Profile` and `Definition`, for one who has the parts elsewhere and need not copy them.
struct ProfileView {
  const std::vector<Trigger>& triggers;
  const Words& tags;
  const Process& process;
  const Policy& policy;
  const std::string& source;
  Instant first_seen;
};
struct DefinitionView {
  std::string_view name;
  std::string_view description;
  const Words& crons;
  const Action& action;
  ProfileView profile;
};

/// A valid definition, packed small. Immutable, as cheap to copy as a shared pointer, safe to share between threads.
class Job {
 public:
  Job() = default;  ///< No job.
  explicit Job(const Definition& definition);
  /// Is quicker if `like` has the same profile.
  Job(const DefinitionView& definition, const Job& like);
  Job(const Job& other) noexcept;
  Job(Job&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Job& operator=(Job other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Job();
  explicit operator bool() const { return block_ != nullptr; }

  std::string_view name() const;
  std::string_view description() const;
  std::string_view cron_text(std::size_t trigger) const;
  CronSchedule cron(std::size_t trigger) const;
  Action action() const;
  std::string_view program() const;  ///< The first word of its action, if that is a list of words.
  const SharedProfile& profile() const;
  std::span<const Trigger> triggers() const { return profile().triggers; }
  const Policy& policy() const { return profile().policy; }
  Definition definition() const;

  /// The same definition, source included.
  bool operator==(const Job& other) const;

 private:
  struct Block;
  Block* block_ = nullptr;
};

/// The `source` of jobs that came over the socket.
constexpr std::string_view added_source = "added";
constexpr std::string_view submitted_source = "submitted";

/// "alice" of "alice/backup"; empty for a job of the daemon's own.
std::string_view owner_of(std::string_view job_name);

/// The job as text that depends on no settings, for the store; `thaw` gives an equal job, in this release or a later
/// one. Any bytes survive, and nothing is checked against pools or the machine.
std::string freeze(const Job& job);
Result<Job> thaw(std::string_view frozen);

/// How the set of jobs changes.
struct JobChanges {
  Instant at;  ///< When the change was seen: new jobs count from here, and it is the `first_seen` of new sources.
  std::vector<Job> added;
  std::vector<Job> changed;
  std::vector<std::string> removed;
};

/// A one-off run.
struct Submission {
  Job job;  ///< Has no triggers. Its pool is always named.
  Instant due;
  bool elapsed = true;  ///< `due` came from a delay, so it ignores clock steps.
  std::string key;
};

}  // namespace schedulerd
