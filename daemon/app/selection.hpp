#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/app/method.hpp"

namespace schedulerd {

/// `jobs`, `tags` and `all`, and then `others`.
std::vector<Parameter> with_selection(std::vector<Parameter> others = {});

/// What it means to select nothing.
enum class Unselected : std::uint8_t { all, refused };

/// The full names of the selected jobs, sorted. Invalid jobs that have no definition in force are among them.
Task<Result<Words>> select_jobs(const Session& session, Unselected unselected);

/// The same for every job that the caller may see.
Task<Words> visible_jobs(const Parts& parts, const Caller& caller);

/// Says why no job of that full name is in force, with a suggestion.
Task<Error> no_such_job(const Session& session, std::string name);

/// The zone in which to read a time that is typed for that job, which need not exist.
Zone zone_for(const Engine& engine, std::string_view job);

}  // namespace schedulerd
