#include "common/engine/former.hpp"

#include <algorithm>

#include "common/engine/misfire.hpp"
#include "common/engine/roster.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

/// The job where the fleet has left it, in a slot that is in no table and is never saved.
Slot slot_of(const Former& former) {
  JobSnapshot past = decode_job(former.job.name(), former.state);
  Slot slot;
  slot.job = former.job;
  slot.unsaved = true;
  slot.reset_cursors({});
  for (std::size_t trigger = 0; trigger < former.job.triggers().size(); ++trigger) {
    slot.set_cursor(trigger, past.cursors.at(trigger).second);
  }
  slot.last_success = past.last_success;
  slot.remember() = std::move(past.memory);
  slot.remember().gap.reset();
  if (former.accounted) skip_times(slot, *former.accounted + 1us, "");
  return slot;
}

bool has_due_times(const Slot& slot, Instant until) {
  return slot.memory().move.to.value_or(never) <= until || passed_until(slot, until, false, "").span();
}

/// False if the row has gone on to later triggers: the host that took it there has seen to the times before them.
bool follow_row(Former& former, const SharedState& row) {
  JobSnapshot own = decode_job(former.job.name(), former.state);
  for (auto& cursor : own.cursors) {
    const auto kept = std::ranges::find(row.job.cursors, cursor.first, &Cursors::value_type::first);
    if (kept != row.job.cursors.end()) cursor = *kept;
    if (kept == row.job.cursors.end() && row.job.memory.since > own.memory.since) return false;
  }
  JobSnapshot merged{std::move(own.cursors), row.job.last_success, row.job.memory};
  merged.memory.since = own.memory.since;
  former = {former.job, encode_job(merged), former.until, row.accounted};
  return true;
}

}  // namespace

void keep_former(State& state, const Slot& slot) {
  Share& share = share_of(state, slot.job.name());
  share.left = encode_job(snapshot(slot));
  if (!slot.job.policy().enabled || !has_due_times(slot, state.now.wall)) return;
  share.formers.push_back({slot.job, share.left, state.now.wall});
  offer_soon(state, slot.job.name());
}

void trim_formers(Share& share, const SharedState& row) {
  std::vector<Former> kept;
  for (Former& former : share.formers) {
    if (follow_row(former, row) && has_due_times(slot_of(former), former.until)) kept.push_back(std::move(former));
  }
  share.formers = std::move(kept);
}

void account_for_formers(State& state, std::string_view job) {
  Share& share = share_of(state, job);
  Slot* present = state.jobs.find(job);
  const bool is_in_force = present != nullptr && is_shared(state, present->job);
  // They are for the holder to record, or for the host that takes the job from it.
  if (share.holder && !is_in_force) share.formers.clear();
  if (share.holder) return;
  for (Former& former : share.formers) {
    if (std::exchange(former.is_told, true)) continue;
    // The clock may have been wrong at the edit.
    const Instant until = std::min(former.until, state.now.wall - state.fleet.turns.lead);
    Slot slot = slot_of(former);
    slot.remember().pause = share.pause;
    std::vector<StoredRecord>& records = state.changes.writes.records;
    const std::size_t first = records.size();
    miss_until(state, slot, until);
    for (StoredRecord& stored : std::span{records}.subspan(first)) stored.record.node = state.memory.member.name;
    slot.remember().gap.reset();
    share.left = encode_job(snapshot(slot));
    share.changed = true;
    share.decided = std::max(share.decided, until);
    if (!is_in_force) continue;
    // The triggers that were not edited have had those times too.
    skip_times(*present, until + 1us, "");
    plan(state, *present);
  }
}

}  // namespace schedulerd
