// The part of `Engine` that follows what the other hosts of the fleet do.

#include <fmt/core.h>

#include <algorithm>

#include "common/engine/admission.hpp"
#include "common/engine/clock_watch.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/former.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reactions.hpp"
#include "common/engine/roster.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

Slot* shared_slot(State& state, std::string_view job) {
  Slot* slot = state.jobs.find(job);
  return slot != nullptr && is_shared(state, slot->job) ? slot : nullptr;
}

bool has_known_end(const Record& record) { return !is_open(record.outcome) && record.outcome != Outcome::lost; }

void replan(State& state, std::string_view job) {
  if (const Share* share = find_share(state, job); share != nullptr && !share->formers.empty()) offer_soon(state, job);
  Slot* slot = shared_slot(state, job);
  if (slot == nullptr) return;
  plan(state, *slot);
  // A job's first row is for a host whose clock has passed muster.
  Share& share = share_of(state, job);
  if (share.version > 0 || share.standing != Share::Standing::current || !state.fleet.turns.takes_part) return;
  share.changed = true;
  offer_soon(state, job);
}

/// The due times of this host's runs that another host has declared lost since this one last wrote.
std::vector<Instant> declared_lost(const State& state, const Share& share, const Oustings& oustings) {
  const auto found = std::ranges::find(oustings, state.memory.member.identity, &Ousting::identity);
  return found != oustings.end() && found->version >= share.version ? found->lost : std::vector<Instant>{};
}

/// Whether this host has found cause for an alert that the other host finds too.
bool has_premature_alert(State& state, const std::string& job, const Share& share) {
  const bool premature = std::ranges::any_of(share.untold, [](const SharedRecord& shared) {
    return shared.record.outcome == Outcome::lost || shared.record.outcome == Outcome::missed;
  });
  const Slot* slot = state.jobs.find(job);
  return premature || (slot != nullptr && slot->memory().overdue && share.decided > share.accounted);
}

void cancel_alerts(State& state, const std::string& job) {
  const Slot* slot = state.jobs.find(job);
  if (slot == nullptr) return;
  const std::vector<Hook>& hooks = slot->job.policy().hooks;
  for (Run* call : state.runs.of(RunKind::hook, job)) {
    const auto index = static_cast<std::size_t>(call->hook);
    if (call->leave != Run::Leave::deferred || index >= hooks.size() || hooks[index].event != HookEvent::failure)
      continue;
    state.changes.writes.dropped.push_back(call->record.key);
    withdraw(state, *call);
    state.runs.extract(*call);
  }
}

/// Ends what this host has begun on a version of the row that no longer stands.
void give_up_runs(State& state, const SharedJob& row, const std::vector<Instant>& lost) {
  const bool taken = row.writer != state.memory.member.identity;
  const std::string reason = taken ? fmt::format("node {} took the job", row.node) : "its claim was not confirmed";
  for (Run* run : state.runs.of(RunKind::job, row.name)) {
    if (run->leave == Run::Leave::spared) continue;
    if (run->phase == Run::Phase::delayed) {
      if (std::ranges::count(lost, run->record.due) > 0) run->leave = Run::Leave::forfeited;
      give_up_retry(state, *run, reason);
    } else if (!run->is_live()) {
      stop(state, *run, Outcome::skipped, reason);
    } else if (taken) {
      run->leave = Run::Leave::forfeited;
      state.save(*run);
      if (is_exclusive(run->job)) stop(state, *run, Outcome::killed, reason);
    }
  }
}

/// Deletes the tentative records, and asks for whatever the fleet has in their place.
void take_back_records(State& state, const std::string& job, Share& share) {
  write_runs(state);
  std::optional<Instant> since;
  for (const SharedRecord& shared : share.untold) {
    const Record& record = shared.record;
    const auto is_sequel = [&](const SharedRecord& other) {
      return !other.tentative && other.record.key == record.key;
    };
    if (state.runs.find(record.key.id) != nullptr || std::ranges::any_of(share.untold, is_sequel)) continue;
    state.changes.writes.dropped.push_back(record.key);
    since = std::min(since.value_or(record.due), record.due);
  }
  std::erase_if(share.untold, [](const SharedRecord& shared) { return shared.tentative; });
  if (!since) return;
  share.ask_since = std::min(share.ask_since.value_or(*since), *since);
  ask_again(state, job);
  if (Slot* slot = state.jobs.find(job)) {
    slot->remember().gap.reset();
    state.save(*slot);
  }
}

void adopt_row(State& state, Share& share, const SharedJob& row) {
  SharedState shared = decode_shared(row.state);
  const bool was_acting = share.changed || !share.untold.empty() || share.standing == Share::Standing::offered ||
                          !state.runs.named(RunKind::job, row.name).empty();
  if (row.asked_for || share.is_known()) share.standing = Share::Standing::current;
  share.holder.reset();
  if (row.busy && row.writer != state.memory.member.identity) share.holder = {row.writer, row.node};
  if (was_acting) {
    ++share.setbacks;
    const std::vector<Instant> lost = declared_lost(state, share, shared.oustings);
    if (!lost.empty() || has_premature_alert(state, row.name, share)) cancel_alerts(state, row.name);
    give_up_runs(state, row, lost);
    settle(state);
    take_back_records(state, row.name, share);
    state.fleet.unsaved.insert(row.name);
  }
  trim_formers(share, shared);
  share.version = row.version;
  share.decided = share.accounted = std::max(share.accounted, shared.accounted);
  share.oustings = std::move(shared.oustings);
  share.learned = state.now.wall;
  // A hold of this host's own that it has forgotten is ended by its next offer.
  share.changed = row.busy && !share.holder;
  Slot* slot = shared_slot(state, row.name);
  share.left = slot == nullptr ? encode_job(shared.job) : "";
  if (slot != nullptr) take_shared_state(state, *slot, std::move(shared.job), share);
  release_hooks(state, row.name, state.memory.next_id);
}

/// Whether the row is one that this host wrote, from a state that it still has and should go on from.
bool is_own_work(const State& state, const Share& share, const SharedJob& row) {
  if (row.version == 0) return true;
  return row.writer == state.memory.member.identity && row.version <= share.last_offer &&
         (row.busy || row.version > share.version);
}

void take_row(State& state, SharedJob& row) {
  if (find_share(state, row.name) == nullptr) return;
  Share& share = share_of(state, row.name);
  row.asked_for = row.asked_for && share.standing == Share::Standing::asked;
  // The database may have lost its latest writes.
  if (row.asked_for) share.pause_version = std::min(share.pause_version, row.pause.version);
  if (row.asked_for && is_own_work(state, share, row)) {
    share.standing = Share::Standing::current;
    share.version = row.version;
    share.holder.reset();
    share.changed = row.version > 0 || !share.untold.empty();
  } else if (row.asked_for ||
             (share.is_known() && row.version > share.version && row.writer != state.memory.member.identity)) {
    adopt_row(state, share, row);
  }
  take_pause(state, row.name, row.pause);
  if (share.standing != Share::Standing::current) return replan(state, row.name);
  if (share.changed || share.pause_untold || !share.untold.empty()) offer_soon(state, row.name);
  resume_deferred(state, row.name);
  replan(state, row.name);
}

/// Whether this host knows better than the fleet's record.
bool is_superseded(State& state, const Record& record) {
  const auto is_same_run = [&](const Run* run) { return run->record.due == record.due; };
  const auto is_same = [&](const SharedRecord& shared) {
    return same_attempt(shared.record, record) && (shared.record.outcome != Outcome::lost || !has_known_end(record));
  };
  const Share* share = find_share(state, record.job);
  return std::ranges::any_of(state.runs.of(RunKind::job, record.job), is_same_run) ||
         (share != nullptr && std::ranges::any_of(share->untold, is_same));
}

/// Forgets what was known of that attempt, except for its number, which the store may not have been able to keep.
void recognise(Share& share, Record& record) {
  const auto is_same = [&](const Record& open) { return same_attempt(open, record); };
  if (const auto open = std::ranges::find_if(share.elsewhere, is_same); open != share.elsewhere.end()) {
    record.key.id = open->key.id;
  }
  std::erase_if(share.elsewhere, is_same);
  std::erase_if(share.doubted, is_same);
}

/// All that was asked about the job has come.
void close_enquiry(State& state, const std::string& job) {
  if (find_share(state, job) == nullptr) return;
  Share& share = share_of(state, job);
  if (share.is_known() && (std::exchange(share.ask_since, std::nullopt) || shared_slot(state, job) == nullptr)) {
    state.fleet.unsaved.insert(job);
  }
  // The database no longer has these. Their host has seen to any alert.
  for (Record& record : std::exchange(share.doubted, {})) {
    recognise(share, record);
    record.outcome = Outcome::lost;
    record.finished = state.now.wall;
    record.reason = "the fleet's record of its end was pruned while this host was away";
    state.changes.writes.records.push_back({std::move(record), "", true, true});
  }
  state.fleet.gathered = state.changes.writes.records.size();
}

void follow_record(State& state, Slot& slot, const Record& record) {
  if (is_open(record.outcome)) share_of(state, record.job).elsewhere.push_back(record);
  if (slot.memory().gap && slot.memory().gap->due == record.due) slot.remember().gap->key = record.key;
  plan(state, slot);
}

void take_records(State& state, std::span<SharedRecord> records) {
  write_runs(state);
  Writes& writes = state.changes.writes;
  std::set<RunKey> written;
  std::map<std::pair<std::string, Instant>, RunId> numbers;
  for (auto& [record, concludes, tentative, withdrawn] : records) {
    if (find_share(state, record.job) != nullptr) recognise(share_of(state, record.job), record);
    Slot* slot = state.jobs.find(record.job);
    if ((slot != nullptr && !is_shared(state, slot->job)) || is_superseded(state, record)) continue;
    if (withdrawn) {
      if (record.key.id != 0) writes.dropped.push_back(record.key);
      continue;
    }
    RunId& number = numbers[{record.job, record.due}];
    if (number == 0) number = record.key.id != 0 ? record.key.id : state.memory.next_id++;
    record.key.id = number;
    if (slot != nullptr) follow_record(state, *slot, record);
    written.insert(record.key);
    const bool elsewhere = record.node != state.memory.member.name;
    writes.records.push_back({std::move(record), "", concludes, elsewhere});
  }
  std::erase_if(writes.dropped, [&](RunKey key) { return written.contains(key); });
  state.fleet.gathered = writes.records.size();
}

void note_abandoned(State& state, const Roll& roll) {
  Fleet::Names before = std::exchange(state.fleet.abandoned, {});
  for (const auto& [job, version] : roll.abandoned) {
    const Share* share = find_share(state, job);
    if (share == nullptr || !share->holder || share->version != version) continue;
    state.fleet.abandoned.insert(job);
    before.erase(job);
    if (share->holder->gone_since) continue;
    share_of(state, job).holder->gone_since = state.now.wall;
    replan(state, job);
  }
  for (const std::string& job : before) {
    const Share* share = find_share(state, job);
    if (share == nullptr || !share->holder) continue;
    share_of(state, job).holder->gone_since.reset();
    replan(state, job);
  }
}

}  // namespace

bool match_stored(SharedRecord& shared, std::span<const Record> stored) {
  for (const Record& own : stored) {
    shared.record.key.id = own.key.id;
    if (own.key != shared.record.key || !has_known_end(own)) continue;
    if ((own.finished && !has_known_end(shared.record)) || own.count > shared.record.count) return false;
    shared.concludes = false;
  }
  return true;
}

const Member& Engine::join(std::string name, std::string new_identity) {
  Member& member = state_->memory.member;
  if (member.name != name) member = {std::move(new_identity), std::move(name)};
  state_->unsaved_memory = true;
  return member;
}

void Engine::fleet_lost(Now now) {
  State& state = *state_;
  observe(state, now);
  state.fleet.turns = {};
  for (const auto& entry : state.fleet.shares) lose_touch(state, entry.first);
  settle(state);
}

void Engine::take_roll(Roll roll, Now now) {
  State& state = *state_;
  observe(state, now);
  note_abandoned(state, roll);
  roll.turns.takes_part = roll.turns.takes_part && roll.called >= state.fleet.last_step;
  if (roll.turns == state.fleet.turns) return;
  if (!state.fleet.turns.takes_part) state.fleet.joined = now.wall;
  state.fleet.turns = std::move(roll.turns);
  for (const auto& entry : state.fleet.shares) replan(state, entry.first);
}

std::vector<Enquiry> Engine::take_enquiries() {
  std::vector<Enquiry> enquiries;
  for (const std::string& job : std::exchange(state_->fleet.to_ask, {})) {
    Share& share = share_of(*state_, job);
    share.standing = Share::Standing::asked;
    share.doubted = share.elsewhere;
    enquiries.push_back({job, share.ask_since});
  }
  return state_->fleet.asked = std::move(enquiries);
}

void Engine::take_news(News news, Now now) {
  State& state = *state_;
  observe(state, now);
  for (SharedJob& row : news.jobs) {
    // A fault shows in the job's troubles. With its old version this host can win no claim.
    (void)guarded(state, Stage::load, row.name, [&] { take_row(state, row); });
  }
  settle(state);
  take_records(state, news.records);
  if (!news.bookmark) return;
  for (const Enquiry& enquiry : std::exchange(state.fleet.asked, {})) close_enquiry(state, enquiry.job);
  // Stored with the next write: to read the same news again does no harm.
  state.memory.member.bookmark = *std::move(news.bookmark);
}

}  // namespace schedulerd
