#include "common/engine/reservation.hpp"

#include <algorithm>

namespace schedulerd {
namespace {

/// Longer than a slow disk takes to sync, and short enough that a power cut seldom falls within it.
constexpr Duration reservation_lead = 40ms;
/// Besides one for each job. Runs beyond these wait for their record.
constexpr RunId spare_ids = 100;

}  // namespace

Instant reservation_time(const State& state) {
  const auto next = state.agenda.first();
  if (state.options.rehearsal) return never;
  if (!next || next->kind != Agenda::Kind::job || next->time <= state.now.wall) return never;
  return next->time > state.memory.reserved_until.value_or(Instant::min()) ? next->time - reservation_lead : never;
}

void ask_for_reservation(State& state) {
  if (reservation_time(state) > state.now.wall) return;
  const Reservation reservation{state.now.wall, state.now.wall + 2 * reservation_lead,
                                state.memory.next_id + static_cast<RunId>(state.jobs.size()) + spare_ids};
  state.memory.reserved_ids = std::max(state.memory.reserved_ids, reservation.ids_below);
  // While the store is in trouble, none is answered.
  if (state.reservations_asked.size() >= 8) state.reservations_asked.pop_front();
  state.reservations_asked.push_back(reservation);
  state.changes.reservation = state.memory.reserved_until = reservation.until;
  state.unsaved_memory = true;
}

void reservation_is_stored(State& state, Instant until) {
  for (const Reservation& asked : state.reservations_asked) {
    if (asked.until == until) state.reservation = asked;
  }
}

void drop_reservations(State& state) {
  state.reservations_asked.clear();
  state.reservation.reset();
  state.changes.reservation.reset();
  state.memory.reserved_until.reset();
  state.unsaved_memory = true;
}

bool can_be_reserved(const Trigger* trigger) {
  return trigger != nullptr && (trigger->kind == TriggerKind::cron || trigger->kind == TriggerKind::fixed_rate);
}

bool is_reserved(const State& state, const Due& due) {
  // Batches are stored in order, so an edit that is older than the reservation is on disk too.
  return state.reservation && due.fate == Due::Fate::runs && can_be_reserved(due.trigger) &&
         due.time <= state.reservation->until && state.last_edit < state.reservation->made &&
         state.memory.next_id < state.reservation->ids_below;
}

}  // namespace schedulerd
