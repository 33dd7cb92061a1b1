#include "common/engine/agenda.hpp"

namespace schedulerd {

void Agenda::move(Kind kind, std::uint64_t id, Instant& wake, Instant to) {
  if (wake == to) return;
  const Entry entry{to, kind, id};
  if (wake == never) {
    heap_.push_back(entry);
    settle(entry, heap_.size() - 1);
  } else if (to != never) {
    settle(entry, place_of(entry));
  } else {
    const Entry last = heap_.back();
    heap_.pop_back();
    if (const std::size_t hole = place_of(entry); hole < heap_.size()) settle(last, hole);
    if (kind == Kind::run) run_places_.erase(id);
  }
  wake = to;
}

void Agenda::make_room(std::size_t more) {
  // A few at a time are left to the vectors, which grow by doubling.
  if (more <= heap_.size()) return;
  heap_.reserve(2 * more);
  job_places_.reserve(2 * more);
}

std::uint32_t& Agenda::place_of(Entry entry) {
  const std::uint64_t id = entry.id;
  if (entry.kind == Kind::run) return run_places_[id];
  if (id >= job_places_.size()) job_places_.resize(id + 1);
  return job_places_[id];
}

void Agenda::put(Entry entry, std::size_t place) {
  heap_[place] = entry;
  place_of(entry) = static_cast<std::uint32_t>(place);
}

/// Moves the hole up or down to where `entry` belongs, and fills it.
void Agenda::settle(Entry entry, std::size_t hole) {
  while (hole > 0 && entry < heap_[(hole - 1) / 2]) {
    put(heap_[(hole - 1) / 2], hole);
    hole = (hole - 1) / 2;
  }
  for (std::size_t child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
    if (!(heap_[child] < entry)) break;
    put(heap_[child], hole);
    hole = child;
  }
  put(entry, hole);
}

}  // namespace schedulerd
