#include "common/config/load.hpp"

#include <algorithm>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/config/limits.hpp"

namespace schedulerd {
namespace {

Result<std::string> read_trusted(const std::string& path, std::size_t limit, RootOnlyCheck* guard) {
  if (const Status safe = guard != nullptr ? guard->check(path) : Status{}; !safe) return safe.error();
  return read_regular_file(path, limit);
}

/// Whether the same text would give the same jobs.
bool is_settled(const Source& source, Planner& planner, const CatalogState& state) {
  return !source.unsettled && planner.edit().settings.settings == state.settings.settings &&
         still_hold(source.variables, state.environment);
}

struct ChangedFile {
  std::string path;
  std::uint64_t stamp = 0;
  Result<std::string> text;
};

std::optional<ChangedFile> read_if_changed(Planner& planner, const CatalogState& state, const std::string& path,
                                           Instant now, RootOnlyCheck* guard) {
  const auto known = state.sources.find(path);
  const bool settled = known != state.sources.end() && is_settled(known->second, planner, state);
  const std::uint64_t stamp = stamp_of(path, now);
  if (settled && stamp != 0 && stamp == known->second.stamp) return std::nullopt;
  const bool is_same =
      settled && (guard == nullptr || guard->check(path)) && has_hash(path, max_job_file_bytes, known->second.hash);
  if (!is_same) return ChangedFile{path, stamp, read_trusted(path, max_job_file_bytes, guard)};
  planner.edit().stamps.emplace_back(path, stamp);
  return std::nullopt;
}

}  // namespace

bool load_settings(Planner& planner, const CatalogState& state, const std::string& path, RootOnlyCheck* guard) {
  Problems& problems = planner.edit().general_problems;
  std::error_code failure;
  const bool absent = std::filesystem::symlink_status(path, failure).type() == std::filesystem::file_type::not_found;
  const Result<std::string> text = absent ? Result<std::string>{"{}"} : read_trusted(path, max_settings_bytes, guard);
  if (!text) {
    problems = unreadable_file(path, text.error()).problems;
    return state.settings.hash.has_value();
  }
  problems.clear();
  SettingsState read{.hash = stable_hash(*text)};
  read.settings =
      std::make_shared<Settings>(read_settings(*text, path, noting(state.environment, read.variables), problems));
  if (has_errors(problems)) return state.settings.hash.has_value();
  if (read.hash == state.settings.hash && read.variables == state.settings.variables) return true;
  planner.plan().rows_to_write.push_back(
      {std::string{settings_source}, encode_row({.variables = read.variables, .text = *text})});
  planner.edit().settings = std::move(read);
  return true;
}

void load_job_files(Planner& planner, const CatalogState& state, const LoadRequest& request, RootOnlyCheck* guard) {
  const std::string folder = (std::filesystem::absolute(request.directory) / jobs_folder_name).lexically_normal();
  Problems& problems = planner.edit().general_problems;
  const Status safe = guard != nullptr ? guard->check(folder) : Status{};
  const Result<Words> paths = safe ? list_job_files(folder, problems) : safe.error();
  if (!paths) problems.push_back(unreadable_file(folder, paths.error()).problems.front());
  // Files are named by absolute paths, which sort before the other sources.
  for (auto known = state.sources.begin(); known != state.sources.end() && known->first.starts_with('/'); ++known) {
    if (paths && !std::ranges::binary_search(*paths, known->first)) planner.remove(known->first);
    // Under new settings the stored text would no longer give the jobs in force.
    if (!paths && !is_settled(known->second, planner, state)) planner.read(known->first, paths.error(), known->first);
  }
  if (!paths) return;
  // All are read before any is parsed. Else the texts would lie between the jobs, and leave holes in memory for good.
  std::vector<ChangedFile> changed;
  for (const std::string& path : *paths) {
    if (auto file = read_if_changed(planner, state, path, request.now, guard)) changed.push_back(*std::move(file));
  }
  for (ChangedFile& file : changed) planner.read(file.path, std::move(file.text), file.path, file.stamp);
}

void revisit_added_jobs(Planner& planner, const CatalogState& state, const LoadRequest& request) {
  std::set<std::string, std::less<>> expelled;
  for (const auto& entry : state.owned) {
    if (!planner.edit().settings.settings->access.admits(entry.first)) expelled.insert(entry.first);
  }
  for (auto known = state.sources.lower_bound(added_source_of("")); known != state.sources.end(); ++known) {
    const auto& [name, source] = *known;
    if (expelled.contains(owner_of(added_job_of(name).value()))) {
      planner.remove(name);
      continue;
    }
    const auto bytes =
        is_settled(source, planner, state) || !request.stored_row ? std::nullopt : request.stored_row(name);
    if (auto stored = bytes ? decode_row(*bytes) : Error{}) {
      planner.read(name, std::move(stored->text), std::string{added_source});
    }
  }
}

}  // namespace schedulerd
