#include "common/job/profile_table.hpp"

#include <absl/hash/hash.h>

#include <tuple>

#include "common/base/text.hpp"
#include "common/job/shared_values.hpp"

namespace schedulerd {
namespace {

/// Takes in every field that has more than a few values: profiles that differ only in another share a bucket.
class ProfileHasher {
 public:
  template <typename... Values>
  static std::size_t of(const Values&... values) {
    ProfileHasher hasher;
    hasher.add(values...);
    return absl::HashOf(hasher.state_);
  }

 private:
  template <typename... Values>
  void add(const Values&... values) {
    (mix(values), ...);
  }

  template <typename Number>
  requires std::is_arithmetic_v<Number>
  void mix(Number number) { state_ = state_ * 0x9e3779b97f4a7c15 + std::hash<Number>{}(number); }
  template <typename T>
  void mix(const std::optional<T>& maybe) {
    if (maybe) mix(*maybe);
  }
  template <typename T>
  void mix(const std::vector<T>& items) {
    for (const T& item : items) mix(item);
  }
  template <typename... Choices>
  void mix(const std::variant<Choices...>& choice) {
    std::visit([this](const auto& chosen) { this->mix(chosen); }, choice);
  }

  void mix(const std::string& text) {
    if (!text.empty()) state_ = stable_hash(text, state_);
  }
  void mix(const NamedValues::value_type& pair) { add(pair.first, pair.second); }
  void mix(Duration duration) { mix(duration.count()); }
  void mix(Instant time) { mix(time.time_since_epoch()); }
  void mix(const Moment& moment) { mix(moment.text()); }
  void mix(const Exclusion& exclusion) { mix(exclusion.text()); }
  void mix(const ShellText& shell) { mix(shell.text); }
  void mix(const Mail& mail) { mix(mail.recipients); }
  void mix(const HttpRequest& http) { add(http.url, http.method, http.headers, http.body, http.expect_status); }
  void mix(const Hook& hook) { add(hook.delivery, hook.after, hook.at_most_every, hook.timeout); }

  void mix(const Trigger& trigger) {
    add(trigger.interval, trigger.initial_delay, trigger.at, trigger.after_job, trigger.start_at, trigger.end_at,
        trigger.jitter, trigger.exclude);
    // The name of the host's zone may change while the profile is in the table.
    if (!trigger.zone.is_host()) mix(trigger.zone.name());
  }

  void mix(const Process& process) {
    add(process.user, process.group, process.directory, process.umask, process.nice, process.input, process.environment,
        process.environment_file, process.wrapper, process.shell, process.limits.memory, process.limits.cpu,
        process.limits.tasks, process.timeout, process.kill_grace);
  }

  void mix(const Policy& policy) {
    add(policy.success_exit_codes, policy.max_instances, policy.misfire_grace, policy.misfire_limit,
        policy.retry.attempts, policy.retry.delays, policy.pool, policy.start_timeout, policy.hooks,
        policy.expect_success_every);
  }

  std::uint64_t state_ = 0;
};

auto parts_of(const auto& profile) {
  return std::tie(profile.triggers, profile.tags, profile.process, profile.policy, profile.source, profile.first_seen);
}

struct ProfileTable {
  SharedValues<KeptProfile> profiles;
  SharedValues<Process> processes;
  SharedValues<Policy> policies;
  SharedValues<std::string> sources;
};

ProfileTable& profile_table() {
  // Never destroyed, since a static or another thread may hold a job until the very end.
  static auto* const table = new ProfileTable;
  return *table;
}

template <typename Part>
const Part& acquire_part(SharedValues<Part>& parts, const Part& part, const Part* likely) {
  const auto is_equal = [&](const Part& other) { return other == part; };
  const auto hash = [&] { return ProfileHasher::of(part); };
  return parts.acquire(likely, is_equal, hash, [&] { return part; });
}

}  // namespace

const KeptProfile* acquire_profile(const ProfileView& profile, std::span<const std::string> words,
                                   const KeptProfile* likely) {
  ProfileTable& table = profile_table();
  const auto is_equal = [&](const KeptProfile& kept) {
    return &kept.profile.triggers == &profile.triggers || parts_of(kept.profile) == parts_of(profile);
  };
  const auto hash = [&] {
    return std::apply([](const auto&... parts) { return ProfileHasher::of(parts...); }, parts_of(profile));
  };
  const auto make = [&] {
    KeptProfile kept{{profile.triggers, profile.tags,
                      acquire_part(table.processes, profile.process, likely ? &likely->profile.process : nullptr),
                      acquire_part(table.policies, profile.policy, likely ? &likely->profile.policy : nullptr),
                      acquire_part(table.sources, profile.source, likely ? &likely->profile.source : nullptr),
                      profile.first_seen}};
    for (const std::string& word : words) kept.usual_words.append(word).push_back('\0');
    return kept;
  };
  return &table.profiles.acquire(likely, is_equal, hash, make);
}

void release_profile(const KeptProfile* kept) noexcept {
  ProfileTable& table = profile_table();
  const auto unused = table.profiles.release(*kept);
  if (!unused) return;
  table.processes.release(unused->profile.process);
  table.policies.release(unused->profile.policy);
  table.sources.release(unused->profile.source);
}

std::size_t profiles_in_use() { return profile_table().profiles.size(); }

}  // namespace schedulerd
