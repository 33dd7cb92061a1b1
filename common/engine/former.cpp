#include "common/engine/former.hpp"

#include <algorithm>

#include "common/engine/ledger.hpp"
#include "common/engine/misfire.hpp"
#include "common/engine/roster.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

std::optional<DueSpan> due_times_of(const Former& former) {
  Slot slot;
  slot.job = former.job;
  slot.reset_cursors({});
  for (std::size_t trigger = 0; trigger < former.job.triggers().size(); ++trigger) {
    slot.set_cursor(trigger, former.cursors.at(trigger).second);
  }
  if (former.accounted) skip_times(slot, *former.accounted + 1us, "");
  return passed_until(slot, former.until, false, "").span();
}

void record_span(State& state, const Former& former, DueSpan span, const std::optional<Pause>& pause) {
  Record record = new_record(state, former.job.name(), Cause::schedule, span.first);
  record.node = state.memory.member.name;
  record.count = span.count;
  if (span.count > 1) record.last_due = span.last;
  const bool paused = pause && pause->since <= span.first && pause->until.value_or(never) > span.last;
  record.outcome = paused ? Outcome::skipped : Outcome::missed;
  record.reason = paused ? pause_reason(*pause) : "the job was edited or removed before any host could claim that";
  notify(state, paused ? Notice::Level::info : Notice::Level::warning, record.job, record.key.id, describe(record));
  state.changes.writes.records.push_back({std::move(record)});
}

}  // namespace

void keep_former(State& state, const Slot& slot) {
  Former former{slot.job, snapshot(slot).cursors, state.now.wall};
  if (!slot.job.policy().enabled || !due_times_of(former)) return;
  share_of(state, slot.job.name()).formers.push_back(std::move(former));
  offer_soon(state, slot.job.name());
}

void trim_formers(Share& share, const SharedState& row) {
  const auto in_row = [&](const auto& cursor) {
    return std::ranges::find(row.job.cursors, cursor.first, &Cursors::value_type::first);
  };
  const auto is_the_fleets = [&](const Former& former) {
    return std::ranges::all_of(former.cursors, [&](const auto& own) { return in_row(own) != row.job.cursors.end(); });
  };
  // A host that has moved the row on to other triggers has seen to the times before them.
  share.formers.erase(share.formers.begin(), std::ranges::find_if(share.formers, is_the_fleets));
  for (Former& former : share.formers) {
    former.is_told = false;
    former.accounted = row.accounted;
    for (auto& own : former.cursors) {
      if (const auto kept = in_row(own); kept != row.job.cursors.end()) own = *kept;
    }
  }
  std::erase_if(share.formers, [](const Former& former) { return !due_times_of(former); });
}

void account_for_formers(State& state, std::string_view job) {
  Share& share = share_of(state, job);
  Slot* slot = state.jobs.find(job);
  const bool is_in_force = slot != nullptr && is_shared(state, slot->job);
  // They are for the holder to record, or for the host that takes the job from it.
  if (share.holder && !is_in_force) share.formers.clear();
  if (share.holder) return;
  for (Former& former : share.formers) {
    if (std::exchange(former.is_told, true)) continue;
    if (const auto span = due_times_of(former)) record_span(state, former, *span, share.pause);
    share.changed = true;
    share.decided = std::max(share.decided, former.until);
    if (!is_in_force) continue;
    // The triggers that were not edited have had those times too.
    skip_times(*slot, former.until + 1us, "");
    plan(state, *slot);
  }
}

}  // namespace schedulerd
