#pragma once

#include <cstddef>

namespace schedulerd {

constexpr std::size_t max_job_file_bytes = std::size_t{256} << 20;
/// What the defaults, calendars and variables of a file come to if they are written out in each job.
constexpr std::size_t max_inherited_bytes = std::size_t{1} << 30;
constexpr std::size_t max_user_inherited_bytes = std::size_t{16} << 20;
constexpr std::size_t max_settings_bytes = std::size_t{4} << 20;
constexpr std::size_t max_user_job_bytes = std::size_t{64} << 10;  ///< One job of a user named by `access`.
constexpr std::size_t max_job_files = 200'000;
constexpr std::size_t max_jobs = 2'000'000;
constexpr std::size_t max_errors_per_file = 100'000;  ///< With more, the file is refused whole.
constexpr std::size_t max_warnings = 100;             ///< Further ones are only counted.

}  // namespace schedulerd
