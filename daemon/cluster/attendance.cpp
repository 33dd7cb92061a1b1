#include "daemon/cluster/attendance.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/fields.hpp"
#include "daemon/cluster/tables.hpp"

namespace schedulerd {
namespace {

/// Longer than a beat and the patience with the server, so a stall of the server makes no host look dead to another.
constexpr Duration silence_of_the_dead = 5s;
/// A clock that is further off would mark due times as done long before they come.
constexpr Duration worst_clock = 5min;
constexpr Duration least_lead = 25ms;

constexpr const char* beat_statement = R"sql(
INSERT INTO schedulerd_nodes (identity, name, version, seen, takes_part, ahead_us) VALUES ($1, $2, $3, now(), $4, $5)
ON CONFLICT (identity) DO UPDATE SET version = $3, seen = now(), takes_part = $4, ahead_us = $5
RETURNING (extract(epoch FROM seen) * 1000000)::bigint
)sql";

/// A name that has passed to a host with another store is listed once, unless both live.
constexpr const char* nodes_statement = R"sql(
SELECT identity, digest, takes_part, ahead_us, name, version, (extract(epoch FROM seen) * 1000000)::bigint
FROM schedulerd_nodes AS node
WHERE NOT EXISTS (SELECT FROM schedulerd_nodes WHERE name = node.name AND seen > node.seen + $1::interval)
ORDER BY name
)sql";

constexpr const char* abandoned_statement = R"sql(
SELECT name, version FROM schedulerd_jobs
WHERE busy AND coalesce(locked_until < now(), true)
AND writer NOT IN (SELECT identity FROM schedulerd_nodes WHERE seen > now() - $1::interval)
)sql";

struct NodeRow {
  std::string identity;
  std::string digest;
  bool takes_part = false;
  Duration ahead;
  NodeView view;
};

std::vector<NodeRow> read_nodes(Postgres& database, Instant now) {
  std::vector<NodeRow> nodes;
  database.send(nodes_statement, {format_duration(silence_of_the_dead)});
  while (PostgresRow row = database.next_row()) {
    NodeRow node{row.text(), row.text(), row.flag(), Duration{row.number()}, {row.text(), row.text()}};
    node.view.last_seen = Instant{Duration{row.number()}};
    node.view.alive = now - node.view.last_seen < silence_of_the_dead;
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace

Attendance::Attendance(Postgres& database, Member member) : database_(database), member_(std::move(member)) {
  beat(false);
}

void Attendance::declare(std::span<const Job> jobs) {
  definitions_.clear();
  comparisons_.clear();
  for (const Job& job : jobs) definitions_.emplace(job.name(), fmt::format("{:x}", stable_hash(to_json(job).dump())));
  std::string lines;
  for (const auto& [name, hash] : definitions_) lines += fmt::format("{} {}\n", name, hash);
  digest_ = fmt::format("{:x}", stable_hash(lines));
  database_.run("UPDATE schedulerd_nodes SET digest = $2, definitions = $3 WHERE identity = $1",
                {member_.identity, digest_, lines});
  announce(database_, roll_has_changed);
}

/// Gives the database's time.
Instant Attendance::beat(bool ready) {
  const bool takes_part = ready && std::max(ahead_, behind_) < worst_clock;
  const Instant before = read_clocks().wall;
  const Instant now{Duration{database_
                                 .run(beat_statement, {member_.identity, member_.name, SCHEDULERD_VERSION,
                                                       takes_part ? "t" : "f", std::to_string(ahead_.count())})
                                 .number()}};
  ahead_ = before - now;
  behind_ = now - read_clocks().wall;
  if (std::exchange(takes_part_, takes_part) != takes_part) announce(database_, roll_has_changed);
  return now;
}

const Attendance::Comparison& Attendance::compare(const std::string& identity, const std::string& digest) {
  const auto [entry, is_new] = comparisons_.try_emplace(digest);
  Comparison& comparison = entry->second;
  if (!is_new || digest == digest_) return comparison;
  PostgresRow row = database_.run("SELECT definitions FROM schedulerd_nodes WHERE identity = $1", {identity});
  const std::string lines = row ? row.text() : "";
  const Hashes theirs = absl::StrSplit(lines, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  for (const auto& [name, hash] : definitions_) {
    const auto found = theirs.find(name);
    if (found != theirs.end() && found->second == hash) continue;
    comparison.abstains.insert(name);
    if (found != theirs.end()) comparison.differs.push_back(name);
  }
  return comparison;
}

/// It is the other hosts that matter: if all are ahead of the database, none waits. Noise changes nothing.
Duration Attendance::steady_lead(Duration least_ahead) {
  const Duration lead = ahead_ - std::max(least_ahead, 0us);
  if (std::chrono::abs(lead - lead_) >= least_lead) lead_ = lead < least_lead ? 0us : lead;
  return lead_;
}

Attendance::Call Attendance::call_roll(bool ready) {
  Call call{.roll = {.called = read_clocks().uptime}};
  const Instant now = beat(ready);
  Duration least_ahead = ahead_;
  for (NodeRow& node : read_nodes(database_, now)) {
    if (node.identity != member_.identity && node.view.alive && !node.digest.empty()) {
      const Comparison& comparison = compare(node.identity, node.digest);
      node.view.differs = comparison.differs;
      if (node.takes_part) call.roll.turns.peers.push_back({node.identity, comparison.abstains});
      if (node.takes_part) least_ahead = std::min(least_ahead, node.ahead);
    }
    call.nodes.push_back(std::move(node.view));
  }
  if (const Duration off = std::max(ahead_, behind_); off >= worst_clock) {
    call.bar = Error{fmt::format("this host's clock is {} {} the database's, so it starts no cluster job",
                                 format_roughly(off), ahead_ > behind_ ? "ahead of" : "behind"),
                     "set the one that is wrong"};
  }
  call.roll.turns.takes_part = takes_part_ && !call.bar;
  call.roll.turns.lead = steady_lead(least_ahead);

  // After an outage, a holder gets as long to return as it would have had to stay silent.
  if (read_clocks().uptime - connected_ < silence_of_the_dead) return call;
  database_.send(abandoned_statement, {format_duration(silence_of_the_dead)});
  while (PostgresRow row = database_.next_row()) {
    std::string job = row.text();
    call.roll.abandoned.emplace_back(std::move(job), row.number());
  }
  return call;
}

}  // namespace schedulerd
