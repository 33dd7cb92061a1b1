#include "common/config/check.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/base/file.hpp"
#include "common/config/limits.hpp"
#include "common/config/load.hpp"

namespace schedulerd {
namespace {

/// What some paths come to.
struct Subjects {
  std::string settings;
  Words folders;
  Words files;
  Problems problems;
  bool whole_directory = false;
};

void add_config_directory(const std::filesystem::path& path, Subjects& subjects) {
  subjects.settings = path / settings_file_name;
  subjects.folders.push_back(path / jobs_folder_name);
  subjects.whole_directory = true;
}

void classify(const std::filesystem::path& path, Subjects& subjects) {
  std::error_code failure;
  if (!std::filesystem::is_directory(path, failure)) {
    if (path.filename() != settings_file_name || !std::filesystem::exists(path, failure))
      return subjects.files.push_back(path);
    subjects.settings = path;
  } else if (std::filesystem::exists(path / jobs_folder_name, failure) ||
             std::filesystem::exists(path / settings_file_name, failure)) {
    add_config_directory(path, subjects);
  } else {
    subjects.folders.push_back(path);
  }
}

Subjects subjects_of(std::span<const std::string> paths, const std::filesystem::path& directory) {
  Subjects subjects{.settings = directory / settings_file_name};
  std::error_code failure;
  if (paths.empty() && !std::filesystem::is_directory(directory, failure)) {
    subjects.problems =
        unreadable_file(directory, {"there is no such directory", "name one with --config-dir"}).problems;
  } else if (paths.empty()) {
    add_config_directory(directory, subjects);
  }
  for (const std::string& path : paths) classify(path, subjects);
  for (const std::string& folder : subjects.folders) {
    const Result<Words> files = list_job_files(folder, subjects.problems);
    if (!files) subjects.problems.push_back(unreadable_file(folder, files.error()).problems.front());
    if (files) subjects.files.insert(subjects.files.end(), files->begin(), files->end());
  }
  return subjects;
}

}  // namespace

Checked check_config(std::span<const std::string> paths, const std::string& config_directory, Instant now) {
  const Subjects subjects = subjects_of(paths, config_directory);
  const CatalogState state{.environment = process_environment};
  Planner planner{state, now};
  Problems& general = planner.edit().general_problems;
  if (!load_settings(planner, state, subjects.settings, nullptr)) {
    // What is good in them serves to find the errors in the jobs.
    Problems again;
    const Result<std::string> text = read_regular_file(subjects.settings, max_settings_bytes);
    planner.edit().settings.settings =
        std::make_shared<Settings>(read_settings(text ? *text : "{}", "", process_environment, again));
  }
  general.insert(general.end(), subjects.problems.begin(), subjects.problems.end());

  const std::set<std::string> named{paths.begin(), paths.end()};
  std::set<std::string> read;
  for (const std::string& path : subjects.files) {
    // One that the user names may well be a pipe.
    const auto read_text = named.contains(path) ? read_file : read_regular_file;
    const std::string name = path == "-" ? "/dev/stdin" : std::filesystem::absolute(path).lexically_normal().string();
    if (!read.insert(name).second) continue;
    planner.read(
        name, path == "-" ? read_all(STDIN_FILENO, "stdin", max_job_file_bytes) : read_text(path, max_job_file_bytes),
        path);
  }
  Plan plan = std::move(planner).finish();
  // The job that another follows may be in a file that was not given.
  const Severity missing_leader = subjects.whole_directory ? Severity::error : Severity::warning;
  Checked checked{problems_after(state, *plan.edit, missing_leader), std::move(plan.changes.added),
                  plan.settings->pools(), read.size()};
  std::ranges::stable_sort(checked.jobs, {}, &Job::name);
  return checked;
}

}  // namespace schedulerd
