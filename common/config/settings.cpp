#include "common/config/settings.hpp"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "common/base/text.hpp"
#include "common/job/forms.hpp"

namespace schedulerd {
namespace {

struct ListenForm : TextForm {
  static std::optional<ListenAddress> read(const Value& value) {
    const std::optional<std::string> text = ScalarForm::read(value);
    if (!text) return std::nullopt;
    const std::size_t colon = text->rfind(':');
    std::string host = colon == std::string::npos ? "" : text->substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (host.empty() || host == "localhost") host = "127.0.0.1";
    int port = 0;
    in6_addr address{};
    if (!absl::SimpleAtoi(text->substr(colon + 1), &port) || port < 1 || port > 65535 ||
        (::inet_pton(AF_INET, host.c_str(), &address) != 1 && ::inet_pton(AF_INET6, host.c_str(), &address) != 1)) {
      return value.fail({in_quotes(*text) + " is not an address and a port", R"(write it like "127.0.0.1:9469")"});
    }
    return ListenAddress{host, static_cast<std::uint16_t>(port)};
  }
  static Json write(const ListenAddress& address) { return address.host + ":" + std::to_string(address.port); }
};

const Table<AccessSettings>& access_fields() {
  static const Table<AccessSettings> table{
      Row<ListForm<TextForm>, &AccessSettings::users>{"users", "Users who may have jobs of their own"},
      Row<ListForm<TextForm>, &AccessSettings::groups>{"groups", "Groups whose members may"},
      Row<IntegerForm<0>, &AccessSettings::max_jobs>{"maxJobs", "How many jobs each may have; 1000 by default"},
      Row<IntegerForm<0>, &AccessSettings::max_submissions>{"maxSubmissions", "Open submissions; 10000 by default"},
      Row<IntegerForm<1>, &AccessSettings::max_running>{"maxRunning", "Runs at once; 8 by default"}};
  return table;
}

const Table<HistorySettings>& history_fields() {
  static const Table<HistorySettings> table{
      Row<IntegerForm<1>, &HistorySettings::runs_per_job>{"runsPerJob", "Records kept of a job; 1000 by default"},
      Row<SizeForm, &HistorySettings::output_per_run>{"outputPerRun", "Output kept of a run; 1MiB by default"},
      Row<SizeForm, &HistorySettings::output_total>{"outputTotal", "Output kept in all; 1GiB by default"},
      Row<PositiveDurationForm, &HistorySettings::keep>{"keep", "How long removed jobs are kept; 30d by default"}};
  return table;
}

const Table<MetricsSettings>& metrics_fields() {
  static const Table<MetricsSettings> table{
      Row<ListenForm, &MetricsSettings::listen>{"listen", "The address and port, such as 127.0.0.1:9469"}};
  return table;
}

const Table<ClusterSettings>& cluster_fields() {
  static const Table<ClusterSettings> table{
      Row<TextForm, &ClusterSettings::postgres>{"postgres", "A libpq connection string"},
      Row<TextForm, &ClusterSettings::node>{"node", "What this host is called; its host name by default"}};
  return table;
}

const Table<PoolSize>& pool_fields() {
  static const Table<PoolSize> table{
      Row<IntegerForm<1>, &PoolSize::limit>{"limit", "How many run at once; 1 by default"},
      Row<IntegerForm<0>, &PoolSize::queue>{"queue", "How many may wait; 100000 by default"}};
  return table;
}

/// A key that is read after the others, since its meaning rests on them or theirs on it.
Field<Settings> read_apart(std::string_view name, std::string_view help, Json (*schema)()) {
  return {{.name = name, .help = help, .schema = schema}, [](const Value&, Settings&) {}};
}

const Table<Settings>& settings_fields() {
  static const Table<Settings> table{
      read_apart("defaults", "Fields for every job", [] { return schema_reference("job"); }),
      read_apart("variables", "Values for ${NAME} in schedules", NamedForm<ScalarForm>::schema),
      read_apart("calendars", "Named lists for exclude", NamedForm<ListForm<TextForm>>::schema),
      read_apart("pools", "Bounds on how many jobs run at once", NamedForm<ObjectForm<PoolSize, pool_fields>>::schema),
      read_apart("delayLevels", "The durations level:1, level:2 and so on", LadderForm::schema),
      Row<ObjectForm<AccessSettings, access_fields>, &Settings::access>{"access", "Who else may use the daemon"},
      Row<ObjectForm<HistorySettings, history_fields>, &Settings::history>{"history", "How much of the past is kept"},
      Row<ObjectForm<MetricsSettings, metrics_fields>, &Settings::metrics>{"metrics", "A listener for Prometheus"},
      Row<ObjectForm<ClusterSettings, cluster_fields>, &Settings::cluster>{"cluster", "The database that hosts share"}};
  return table;
}

/// Calls `take` with the name and the value of each member of an object whose keys the user chooses.
void each_named(const Value& settings, std::string_view key, auto take) {
  if (!settings.has(key)) return;
  const Value object = settings.member(key);
  for (const Json::Member* member : sorted_members(object))
    take(member->first, object.member(member->first, member->second));
}

void read_vocabulary(const Value& settings, Vocabulary& vocabulary) {
  each_named(settings, "variables", [&](const std::string& name, const Value& value) {
    vocabulary.variables[name] = ScalarForm::read(value).value_or("");
  });
  each_named(settings, "calendars", [&](const std::string& name, const Value& value) {
    std::vector<Exclusion>& calendar = vocabulary.calendars[name];
    value.for_each([&](const Value& item) {
      const auto text = item.filled_text(R"("2027-12-24/2027-12-31")");
      if (auto exclusion = text ? item.checked(Exclusion::parse(*text)) : std::nullopt) calendar.push_back(*exclusion);
    });
  });
  each_named(settings, "pools", [&](const std::string& name, const Value& value) {
    if (const Status valid = check_job_name(name); !valid) value.fail(valid.error());
    read_members(value, pool_fields(), vocabulary.pools[name]);
  });
  if (settings.has("delayLevels")) {
    if (auto levels = LadderForm::read(settings.member("delayLevels"))) vocabulary.delay_levels = *std::move(levels);
  }
  vocabulary.has_cluster = settings.has("cluster");
}

bool is_in_group(const passwd& user, const std::string& name, std::vector<char>& buffer) {
  group entry{};
  group* found = nullptr;
  ::getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return false;
  for (char** member = entry.gr_mem; *member != nullptr; ++member) {
    if (std::string_view{*member} == user.pw_name) return true;
  }
  return entry.gr_gid == user.pw_gid;
}

}  // namespace

bool AccessSettings::admits(const std::string& user) const {
  if (std::ranges::count(users, user) > 0) return true;
  if (groups.empty()) return false;
  std::vector<char> user_texts(1 << 16);
  std::vector<char> group_texts(1 << 20);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwnam_r(user.c_str(), &entry, user_texts.data(), user_texts.size(), &found);
  return found != nullptr &&
         std::ranges::any_of(groups, [&](const std::string& name) { return is_in_group(entry, name, group_texts); });
}

ReadContext Settings::context_for(std::string_view owner) const {
  if (owner.empty()) return {.vocabulary = vocabulary, .defaults = defaults, .environment = process_environment};
  static const auto plain = std::make_shared<const Vocabulary>();
  return {.vocabulary = plain, .owner = std::string{owner}};
}

PoolSizes Settings::pools(std::span<const std::string> owners) const {
  PoolSizes sizes = vocabulary->pools;
  for (const auto users : {std::span<const std::string>{access.users}, owners}) {
    for (const std::string& user : users) sizes[pool_of(user)] = {access.max_running, access.max_submissions};
  }
  return sizes;
}

Settings read_settings(std::string_view text, const std::string& path, const Environment& environment,
                       Problems& problems) {
  Settings settings;
  const Result<Json> document = parse_json(text);
  if (!document) {
    problems.push_back({.file = path, .message = document.error().message, .remedy = document.error().remedy});
    return settings;
  }
  const auto vocabulary = std::make_shared<Vocabulary>();
  settings.vocabulary = vocabulary;
  const ReadContext context{.vocabulary = vocabulary, .environment = environment, .source = path};
  Reading reading{context, problems};
  const Value object{*document, reading};
  read_members(object, settings_fields(), settings, {"$schema"});
  read_vocabulary(object, *vocabulary);
  if (settings.cluster && settings.cluster->postgres.empty()) {
    object.member("cluster").fail({R"(it has no "postgres")", R"(add one, like "host=db dbname=schedulerd")"});
  }
  if (object.has("defaults")) settings.defaults = read_defaults((*document)["defaults"], context, problems);
  return settings;
}

Json settings_schema() { return file_schema("The settings of schedulerd", {top_schema(info_of(settings_fields()))}); }

std::optional<std::string> process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

}  // namespace schedulerd
