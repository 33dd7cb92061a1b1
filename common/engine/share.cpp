#include "common/engine/share.hpp"

#include <algorithm>

#include "common/engine/codec.hpp"
#include "common/engine/state.hpp"

namespace schedulerd {
namespace {

/// Before the job's name, in the store. No job's name has a blank.
constexpr std::string_view share_prefix = "cluster ";

/// What is true whoever wins the job: what a process did, and what became of a run that no other host knows of.
bool is_fact(const State& state, const Record& record) {
  if (is_open(record.outcome)) {
    const Run* run = state.runs.find(record.key.id);
    return run != nullptr && run->leave == Run::Leave::spared;
  }
  if (record.cause == Cause::manual || record.cause == Cause::after) return true;
  return record.outcome != Outcome::lost && (record.started || record.outcome == Outcome::launch_failed);
}

bool is_needed(const State& state, std::string_view job, const Share& share) {
  const Slot* slot = state.jobs.find(job);
  return (slot != nullptr && is_shared(state, slot->job)) || !share.untold.empty() || share.pause_untold ||
         !share.formers.empty() || share.ask_since || share.standing == Share::Standing::offered ||
         !state.runs.named(RunKind::job, job).empty();
}

}  // namespace

bool is_shared(const State& state, const Job& job) {
  return job.policy().scope == Scope::cluster && !state.options.rehearsal;
}

Share& share_of(State& state, std::string_view job) {
  auto& shares = state.fleet.shares;
  if (const auto found = shares.find(job); found != shares.end()) return found->second;
  state.fleet.to_ask.emplace(job);
  return shares[std::string{job}];
}

const Share* find_share(const State& state, std::string_view job) {
  const auto found = state.fleet.shares.find(job);
  return found == state.fleet.shares.end() ? nullptr : &found->second;
}

void offer_soon(State& state, std::string_view job) {
  state.fleet.unsaved.emplace(job);
  if (share_of(state, job).standing == Share::Standing::current) state.fleet.to_offer.emplace(job);
}

void ask_again(State& state, std::string_view job) {
  share_of(state, job).standing = Share::Standing::unknown;
  state.fleet.to_ask.emplace(job);
  state.fleet.to_offer.erase(std::string{job});
}

bool may_claim(const State& state, std::string_view job) {
  const Share* share = find_share(state, job);
  return share != nullptr && share->is_known() && !share->holder;
}

void gather_records(State& state) {
  const std::vector<StoredRecord>& written = state.changes.writes.records;
  for (std::size_t& next = state.fleet.gathered; next < written.size(); ++next) {
    const Record& record = written[next].record;
    if (record.node.empty()) continue;
    Share& share = share_of(state, record.job);
    share.changed = true;
    offer_soon(state, record.job);
    share.untold.push_back({record, written[next].concludes, !is_fact(state, record)});
  }
}

void withdraw_record(State& state, Record record) {
  state.changes.writes.dropped.push_back(record.key);
  if (record.node.empty()) return;
  gather_records(state);
  record.outcome = Outcome::skipped;
  offer_soon(state, record.job);
  share_of(state, record.job).untold.push_back({.record = record, .withdrawn = true});
}

void save_shares(State& state) {
  for (const std::string& job : std::exchange(state.fleet.unsaved, {})) {
    const Share* share = find_share(state, job);
    if (share == nullptr) continue;
    StoredJob& row = state.changes.writes.jobs.emplace_back();
    row = {std::string{share_prefix} + job, encode_share(*share)};
    if (is_needed(state, job, *share)) continue;
    row.vanished = state.now.wall;
    state.fleet.to_ask.erase(job);
    state.fleet.to_offer.erase(job);
    state.fleet.shares.erase(job);
  }
}

void restore_shares(State& state, Stored& stored) {
  std::erase_if(stored.jobs, [&](const StoredJob& row) {
    if (!row.name.starts_with(share_prefix)) return false;
    const std::string_view job = std::string_view{row.name}.substr(share_prefix.size());
    if (!row.vanished) share_of(state, job) = decode_share(job, row.state);
    return true;
  });
  std::erase_if(stored.open_records, [&](const StoredRecord& open) {
    if (open.progress.empty()) share_of(state, open.record.job).elsewhere.push_back(open.record);
    return open.progress.empty();
  });
}

}  // namespace schedulerd
