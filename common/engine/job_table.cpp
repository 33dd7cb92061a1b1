#include "common/engine/job_table.hpp"

namespace schedulerd {

Slot Slot::copy() const {
  Slot twin;
  twin.job = job;
  twin.last_success = last_success;
  twin.set_cursor(0, cursor(0));
  if (extension_) twin.extend() = *extension_;
  return twin;
}

Cursor Slot::cursor(std::size_t trigger) const {
  return trigger == 0 ? Cursor{mark_, phase_} : extension_->cursors[trigger - 1];
}

void Slot::set_cursor(std::size_t trigger, Cursor cursor) {
  if (trigger > 0) {
    extension_->cursors[trigger - 1] = cursor;
    return;
  }
  mark_ = cursor.mark;
  phase_ = cursor.phase;
}

void Slot::reset_cursors(Cursor cursor) {
  set_cursor(0, cursor);
  const std::size_t others = std::max<std::size_t>(job.triggers().size(), 1) - 1;
  if (others > 0 || extension_) extend().cursors.assign(others, cursor);
}

const JobMemory& Slot::memory() const {
  static const JobMemory blank;
  return extension_ ? extension_->memory : blank;
}

JobMemory& Slot::remember() { return extend().memory; }

Slot::Extension& Slot::extend() {
  if (!extension_) extension_ = std::make_unique<Extension>();
  return *extension_;
}

void Slot::tidy() {
  if (extension_ && extension_->cursors.empty() && extension_->memory == JobMemory{}) extension_.reset();
}

Instant Slot::success_expected_from() const {
  return memory().expected_from.value_or(last_success == Instant::min() ? since() : last_success);
}

void JobTable::make_room(std::size_t more) {
  const std::size_t room = by_name_.size() + more;
  if (room <= by_name_.capacity() / 8 * 7) return;
  // Left to grow by itself, the index would visit the names at random, which takes several times as long.
  by_name_.clear();
  by_name_.reserve(room + 16);
  each([this](const Slot& slot) { by_name_.insert(slot.id); });
}

Slot& JobTable::insert(Job job) {
  make_room(1);
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<JobId>(slots_.size()));
    slots_.emplace_back();
  }
  Slot& slot = slots_[vacant_.back()];
  slot.id = vacant_.back();
  vacant_.pop_back();
  slot.job = std::move(job);
  by_name_.insert(slot.id);
  follow(slot);
  return slot;
}

void JobTable::replace(Slot& slot, Job job) {
  unfollow(slot);
  slot.job = std::move(job);
  follow(slot);
}

void JobTable::erase(Slot& slot) {
  unfollow(slot);
  by_name_.erase(slot.id);
  vacant_.push_back(slot.id);
  slot = Slot{};
}

Slot* JobTable::find(std::string_view name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &slots_[*found];
}

std::vector<JobId> JobTable::followers(std::string_view name) const {
  if (followers_.empty()) return {};
  const auto found = followers_.find(std::string{name});
  return found == followers_.end() ? std::vector<JobId>{} : std::vector(found->second.begin(), found->second.end());
}

void JobTable::follow(const Slot& slot) {
  for (const Trigger& trigger : slot.job.triggers()) {
    if (trigger.kind == TriggerKind::after) followers_[trigger.after_job].insert(slot.id);
  }
}

void JobTable::unfollow(const Slot& slot) {
  for (const Trigger& trigger : slot.job.triggers()) {
    if (trigger.kind != TriggerKind::after) continue;
    auto& ids = followers_[trigger.after_job];
    ids.erase(slot.id);
    if (ids.empty()) followers_.erase(trigger.after_job);
  }
}

}  // namespace schedulerd
