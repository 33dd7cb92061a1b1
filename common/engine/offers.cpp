// The part of `Engine` that tells the fleet what this host has decided, and acts on the answers.

#include <algorithm>
#include <functional>

#include "common/engine/admission.hpp"
#include "common/engine/clock_watch.hpp"
#include "common/engine/codec.hpp"
#include "common/engine/former.hpp"
#include "common/engine/ledger.hpp"
#include "common/engine/lifecycle.hpp"
#include "common/engine/reactions.hpp"
#include "common/engine/timetable.hpp"

namespace schedulerd {
namespace {

constexpr Duration least_margin = 2s;

std::string shared_state(const State& state, const std::string& job, const Share& share) {
  SharedState shared{.accounted = std::max(share.accounted, share.decided), .oustings = share.oustings};
  if (const Slot* slot = state.jobs.find(job); slot != nullptr && is_shared(state, slot->job)) {
    shared.job = snapshot(*slot);
  } else if (!share.left.empty()) {
    shared.job = decode_job(job, share.left);
  }
  shared.job.memory.pause.reset();  // It has a row of its own.
  return encode_shared(shared);
}

Claim make_claim(State& state, const std::string& job, Share& share) {
  // What was read from the row has not been stored, and the next daemon may go on from this claim.
  if (Slot* slot = state.jobs.find(job)) state.save(*slot);
  Claim claim{.base = share.version, .state = shared_state(state, job, share)};
  for (const Run* run : state.runs.of(RunKind::job, job)) {
    if (run->leave == Run::Leave::forfeited) continue;
    claim.busy = true;
    if (run->phase != Run::Phase::launched) continue;
    const bool starts = run->leave == Run::Leave::asked;
    if (starts) share.offered.runs.push_back(run->record.key);
    if (!is_exclusive(run->job)) continue;
    const Process& process = run->job.profile().process;
    const Duration lock = starts ? process.timeout.value_or(0s) + process.kill_grace + share.offered.margin : 0s;
    claim.lock = std::max(claim.lock.value_or(lock), lock);
  }
  return claim;
}

void keep_latest_of_each(std::vector<SharedRecord>& records) {
  const auto attempt_of = [](const SharedRecord& shared) {
    return std::pair{shared.record.due, shared.record.key.attempt};
  };
  std::ranges::reverse(records);
  std::ranges::stable_sort(records, {}, attempt_of);
  const auto same = [](const SharedRecord& a, const SharedRecord& b) { return same_attempt(a.record, b.record); };
  records.erase(std::unique(records.begin(), records.end(), same), records.end());
}

Offer make_offer(State& state, const std::string& job, Share& share) {
  // While another host holds the job, only facts and pauses can be told.
  if (share.holder) std::erase_if(share.untold, [](const SharedRecord& shared) { return shared.tentative; });
  keep_latest_of_each(share.untold);
  share.last_offer = std::max(share.last_offer, share.version) + 1;
  share.standing = Share::Standing::offered;
  share.offered = {.at = state.now.uptime,
                   .margin = std::max(least_margin, 4 * state.fleet.round_trip),
                   .claims = std::exchange(share.changed, false) && !share.holder,
                   .records = share.untold.size(),
                   .next_id = state.memory.next_id,
                   .decided = share.decided,
                   .pause = share.pause};
  state.fleet.unsaved.insert(job);

  Offer offer{.job = job, .version = share.last_offer, .records = share.untold};
  if (share.offered.claims) offer.claim = make_claim(state, job, share);
  if (share.pause_untold) offer.pause = encode_pause(share.pause);
  return offer;
}

void launch_claimed(State& state, Share& share) {
  const Share::Offered& offered = share.offered;
  for (const RunKey key : offered.runs) {
    Run* run = state.runs.find(key.id);
    if (run == nullptr || run->record.key != key || run->leave != Run::Leave::asked) continue;
    if (!state.is_attached()) {
      defer(state, *run);
    } else if (state.now.uptime - offered.at > offered.margin / 2) {
      share.changed = true;  // Too much of the lock has passed: claim again.
    } else {
      // The tree is then killed with a quarter of the margin to spare, however late the runner gets this.
      const Uptime end_by = offered.at + offered.margin * 3 / 4 + run->job.profile().process.timeout.value_or(0s);
      state.changes.launches.push_back(
          {key, run->job, run->record.due, true, is_exclusive(run->job) ? std::optional{end_by} : std::nullopt});
      run->leave = Run::Leave::needed;
      run->previous.reset();
    }
  }
}

void take_answer(State& state, Share& share, const Answer& answer) {
  const Share::Offered& offered = share.offered;
  state.fleet.round_trip = state.now.uptime - offered.at;
  state.fleet.unsaved.insert(answer.job);
  if (share.pause == offered.pause) share.pause_untold = false;
  take_pause(state, answer.job, answer.pause);
  Slot* slot = state.jobs.find(answer.job);
  if (offered.claims && !answer.won) {
    lose_touch(state, answer.job);
    return;
  }
  share.standing = Share::Standing::current;
  share.untold.erase(share.untold.begin(), share.untold.begin() + static_cast<std::ptrdiff_t>(offered.records));
  if (offered.claims) {
    const bool is_first = std::exchange(share.version, answer.version) == 0;
    share.accounted = std::max(share.accounted, offered.decided);
    std::erase_if(share.formers, std::mem_fn(&Former::is_told));
    launch_claimed(state, share);
    release_hooks(state, answer.job, offered.next_id);
    if (is_first && slot != nullptr) plan(state, *slot);
  }
  if (share.changed || share.pause_untold || !share.untold.empty() || (!share.formers.empty() && !share.holder))
    offer_soon(state, answer.job);
}

}  // namespace

std::vector<Offer> Engine::take_offers(std::size_t limit, Now now) {
  State& state = *state_;
  observe(state, now);
  write_runs(state);
  std::vector<Offer> offers;
  for (Fleet::Names& names = state.fleet.to_offer; !names.empty() && offers.size() < limit;) {
    const auto job = names.extract(names.begin());
    Share& share = share_of(state, job.value());
    if (!share.formers.empty()) {
      // A clock that the fleet has not passed is not to speak for it. Once it has, the job is offered again.
      if (!state.fleet.turns.takes_part) continue;
      account_for_formers(state, job.value());
      gather_records(state);
      names.erase(job.value());
    }
    offers.push_back(make_offer(state, job.value(), share));
  }
  return offers;
}

void Engine::take_answers(std::span<const Answer> answers, Now now) {
  State& state = *state_;
  observe(state, now);
  for (const Answer& answer : answers) {
    const Share* share = find_share(state, answer.job);
    // Otherwise news has overtaken it.
    if (share != nullptr && share->standing == Share::Standing::offered && share->last_offer == answer.version) {
      take_answer(state, share_of(state, answer.job), answer);
    }
  }
  settle(state);
}

std::optional<ShareView> Engine::share(std::string_view job) const {
  const Share* share = find_share(*state_, job);
  if (share == nullptr) return std::nullopt;
  const bool unconfirmed = share->standing != Share::Standing::current || share->changed || share->pause_untold;
  return ShareView{unconfirmed, share->setbacks};
}

}  // namespace schedulerd
