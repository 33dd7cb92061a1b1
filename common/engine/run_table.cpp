#include "common/engine/run_table.hpp"

#include <fmt/core.h>

namespace schedulerd {
namespace {

std::string owned_key(std::string_view owner, std::string_view key) { return fmt::format("{}/{}", owner, key); }

}  // namespace

RunKind Run::kind() const {
  if (record.cause == Cause::hook) return RunKind::hook;
  return record.cause == Cause::submit ? RunKind::submission : RunKind::job;
}

Run& RunTable::insert(Run&& run) {
  const RunId id = run.id();
  by_name_.at(static_cast<std::size_t>(run.kind()))[run.record.job].insert(id);
  if (!run.key.empty()) by_key_.emplace(owned_key(owner_of(run.record.job), run.key), id);
  return runs_.emplace_hint(runs_.end(), id, std::move(run))->second;
}

Run RunTable::extract(Run& run) {
  Index& index = by_name_.at(static_cast<std::size_t>(run.kind()));
  const auto group = index.find(run.record.job);
  group->second.erase(run.id());
  if (group->second.empty()) index.erase(group);
  if (!run.key.empty()) by_key_.erase(owned_key(owner_of(run.record.job), run.key));
  return std::move(runs_.extract(run.id()).mapped());
}

Run* RunTable::find(RunId id) {
  const auto found = runs_.find(id);
  return found == runs_.end() ? nullptr : &found->second;
}

const Run* RunTable::find_key(std::string_view owner, std::string_view key) const {
  const auto found = by_key_.find(owned_key(owner, key));
  return found == by_key_.end() ? nullptr : find(found->second);
}

std::vector<RunId> RunTable::named(RunKind kind, std::string_view name) const {
  const Index& index = by_name_.at(static_cast<std::size_t>(kind));
  const auto group = index.find(name);
  return group == index.end() ? std::vector<RunId>{} : std::vector(group->second.begin(), group->second.end());
}

std::vector<RunId> RunTable::owned_by(RunKind kind, std::string_view owner) const {
  const Index& index = by_name_.at(static_cast<std::size_t>(kind));
  const std::string prefix = owned_key(owner, "");
  std::vector<RunId> ids;
  for (auto group = index.lower_bound(prefix); group != index.end() && group->first.starts_with(prefix); ++group) {
    ids.insert(ids.end(), group->second.begin(), group->second.end());
  }
  return ids;
}

std::vector<Run*> RunTable::of(RunKind kind, std::string_view name) {
  std::vector<Run*> runs;
  for (const RunId id : named(kind, name)) runs.push_back(find(id));
  return runs;
}

std::vector<RunId> RunTable::ids() const {
  std::vector<RunId> ids;
  ids.reserve(runs_.size());
  for (const auto& entry : runs_) ids.push_back(entry.first);
  return ids;
}

}  // namespace schedulerd
