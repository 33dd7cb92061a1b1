#include "common/job/profile_table.hpp"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <memory>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "common/base/text.hpp"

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

/// One copy of each value of a part, for as long as some profile has it.
template <typename Part>
class SharedParts {
 public:
  const Part& acquire(const Part& part) {
    auto& [shared, uses] = *uses_.try_emplace(part).first;
    ++uses;
    return shared;
  }

  void release(const Part& part) {
    const auto found = uses_.find(part);
    if (--found->second == 0) uses_.erase(found);
  }

 private:
  struct Hash {
    std::size_t operator()(const Part& part) const { return ProfileHasher::of(part); }
  };
  std::unordered_map<Part, std::size_t, Hash> uses_;
};

auto parts_of(const auto& profile) {
  return std::tie(profile.triggers, profile.tags, profile.process, profile.policy, profile.source, profile.first_seen);
}

struct WantedProfile {
  const ProfileView& profile;
  std::size_t hash;
};

/// Serves as both the hash and the equality of the table.
struct ByProfile {
  using is_transparent = void;
  std::size_t operator()(const CountedProfile* shared) const { return shared->hash; }
  std::size_t operator()(const WantedProfile& wanted) const { return wanted.hash; }
  bool operator()(const CountedProfile* a, const CountedProfile* b) const { return a == b; }
  bool operator()(const CountedProfile* shared, const WantedProfile& wanted) const {
    return shared->hash == wanted.hash && parts_of(shared->profile) == parts_of(wanted.profile);
  }
};

struct ProfileTable {
  std::mutex lock;
  absl::flat_hash_set<CountedProfile*, ByProfile, ByProfile> profiles;
  SharedParts<Process> processes;
  SharedParts<Policy> policies;
  SharedParts<std::string> sources;
};

ProfileTable& profile_table() {
  // Never destroyed, since a static or another thread may hold a job until the very end.
  static auto* const table = new ProfileTable;
  return *table;
}

}  // namespace

CountedProfile* acquire_profile(const ProfileView& profile, std::span<const std::string> words,
                                CountedProfile* likely) {
  if (likely != nullptr && parts_of(likely->profile) == parts_of(profile)) {
    ++likely->uses;
    return likely;
  }
  const WantedProfile wanted{
      profile, std::apply([](const auto&... parts) { return ProfileHasher::of(parts...); }, parts_of(profile))};
  ProfileTable& table = profile_table();
  const std::lock_guard locked{table.lock};
  if (const auto found = table.profiles.find(wanted); found != table.profiles.end()) {
    ++(*found)->uses;
    return *found;
  }
  std::string usual_words;
  for (const std::string& word : words) usual_words.append(word).push_back('\0');
  auto shared = std::unique_ptr<CountedProfile>(new CountedProfile{
      {profile.triggers, profile.tags, table.processes.acquire(profile.process), table.policies.acquire(profile.policy),
       table.sources.acquire(profile.source), profile.first_seen},
      std::move(usual_words),
      wanted.hash});
  table.profiles.insert(shared.get());
  return shared.release();
}

void release_profile(CountedProfile* shared) noexcept {
  ProfileTable& table = profile_table();
  const std::lock_guard locked{table.lock};
  if (--shared->uses > 0) return;
  table.profiles.erase(shared);
  table.processes.release(shared->profile.process);
  table.policies.release(shared->profile.policy);
  table.sources.release(shared->profile.source);
  delete shared;
}

std::size_t profiles_in_use() {
  ProfileTable& table = profile_table();
  const std::lock_guard locked{table.lock};
  return table.profiles.size();
}

}  // namespace schedulerd
