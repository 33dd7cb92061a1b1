#pragma once

#include "common/config/files.hpp"
#include "common/config/planner.hpp"

// Compares a config directory with the catalog, and gives a planner what differs.

namespace schedulerd {

/// Takes the settings file at `path`, if there is one. Broken settings leave the last good ones; false if there are
/// none.
bool load_settings(Planner& planner, const CatalogState& state, const std::string& path, RootOnlyCheck* guard);

void load_job_files(Planner& planner, const CatalogState& state, const LoadRequest& request, RootOnlyCheck* guard);

/// Reads added jobs again if what they rest on has changed, and removes those of users who have lost their access.
void revisit_added_jobs(Planner& planner, const CatalogState& state, const LoadRequest& request);

}  // namespace schedulerd
