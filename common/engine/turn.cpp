#include "common/engine/turn.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/engine/forecast.hpp"
#include "common/engine/lifecycle.hpp"

namespace schedulerd {
namespace {

/// Time for a host to claim, and for the next in line to hear of it.
constexpr Duration turn_length = 250ms;
constexpr int most_turns = 4;
constexpr Duration most_patience = 5min;

/// How many hosts come before this one. They agree on the order without a word, and it differs for each due time.
int place_in_line(const State& state, std::string_view job, Instant due) {
  const std::uint64_t seed = stable_hash(job, static_cast<std::uint64_t>(due.time_since_epoch().count()));
  const std::uint64_t own = stable_hash(state.memory.member.identity, seed);
  const auto ahead = std::ranges::count_if(state.fleet.turns.peers, [&](const Roll::Peer& peer) {
    return stable_hash(peer.identity, seed) > own && !peer.abstains.contains(job);
  });
  return std::min(static_cast<int>(ahead), most_turns);
}

/// Of this host, but from a life that its store does not remember.
bool is_orphan(const State& state, const Share& share, const Record& record) {
  return !share.holder && record.node == state.memory.member.name;
}

/// If nothing else is due. Without a lock to go by, the holder gets as long as one run may take to come back.
Instant takeover_time(const Slot& slot, const Share& share) {
  const bool lock_ran_out =
      is_exclusive(slot.job) && std::ranges::count(share.elsewhere, Outcome::running, &Record::outcome) > 0;
  const Process& process = slot.job.profile().process;
  const Duration patience = std::min(process.timeout.value_or(most_patience), most_patience);
  return *share.holder->gone_since + (lock_ran_out ? 0us : patience);
}

void lose(State& state, const Slot& slot, const Record& record) {
  Run& run = state.runs.insert({.record = record, .job = slot.job});
  end_attempt(state, run,
              {.kind = Ending::Kind::lost,
               .finished = state.now.wall,
               .reason = fmt::format("node {} did not report its end", record.node)});
}

}  // namespace

Instant turn_at(State& state, const Slot& slot, Instant due) {
  const std::string_view job = slot.job.name();
  const Share& share = share_of(state, job);
  const Fleet& fleet = state.fleet;
  if (!fleet.turns.takes_part || !share.is_known() || share.version == 0 || !slot.job.policy().enabled) return never;
  if (share.holder && !share.holder->gone_since) return never;
  if (std::ranges::any_of(share.elsewhere, [&](const Record& open) { return is_orphan(state, share, open); })) {
    return state.now.wall;
  }
  if (share.holder) due = std::max(std::min(due, takeover_time(slot, share)), *share.holder->gone_since);
  if (due == never) return never;

  const auto [first, trigger] = first_due(slot, "");
  const bool only_ours = first == due && trigger->kind == TriggerKind::after;
  if (only_ours || !state.runs.named(RunKind::job, job).empty()) return due + fleet.turns.lead;
  return std::max({due + fleet.turns.lead, share.learned, fleet.joined}) + place_in_line(state, job, due) * turn_length;
}

Instant take_turn(State& state, Slot& slot) {
  Share& share = share_of(state, slot.job.name());
  const std::optional<Share::Holder> gone = std::exchange(share.holder, std::nullopt);
  if (gone) {
    std::erase_if(share.oustings, [&](const Ousting& ousting) { return ousting.identity == gone->identity; });
    share.oustings.push_back({gone->identity, share.version});
  }
  std::erase_if(share.elsewhere, [&](const Record& open) {
    const bool is_lost = is_orphan(state, share, open) || (gone && open.node == gone->node);
    if (is_lost) lose(state, slot, open);
    if (is_lost && gone) share.oustings.back().lost.push_back(open.due);
    return is_lost;
  });
  share.changed = true;
  offer_soon(state, slot.job.name());
  state.save(slot);
  return state.now.wall - state.fleet.turns.lead;
}

std::string fleet_absence(const State& state, Instant due) {
  return due <= state.fleet.joined ? "no host was running and in touch with the cluster's database"
                                   : "the host that had the job, or the turn, did not answer";
}

Status check_in_touch(State& state, const Slot& slot) {
  if (!is_shared(state, slot.job)) return {};
  if (state.fleet.turns.takes_part && share_of(state, slot.job.name()).is_known()) return {};
  return Error{
      fmt::format("job {} is the cluster's, and this host is out of touch with it", in_quotes(slot.job.name())),
      "\"schedctl status\" says why"};
}

Status check_not_held(State& state, const Slot& slot) {
  if (!is_shared(state, slot.job)) return {};
  const auto& holder = share_of(state, slot.job.name()).holder;
  if (!holder) return {};
  return Error{fmt::format("job {} has a run on node {}", in_quotes(slot.job.name()), printable(holder->node)),
               "wait for that run, or ask on that node"};
}

}  // namespace schedulerd
