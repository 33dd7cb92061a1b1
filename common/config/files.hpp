#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "common/job/problem.hpp"
#include "common/job/process.hpp"

namespace schedulerd {

/// The paths of the job files in a folder, sorted; none if it does not exist. Warns of each other file.
Result<Words> list_job_files(const std::string& folder, Problems& problems);

/// Differs whenever the file does. Zero if that cannot be told, as when it changed a moment ago.
std::uint64_t stamp_of(const std::string& path, Instant now);

/// Refuses anything but a regular file, since a pipe would never end.
Result<std::string> read_regular_file(const std::string& path, std::size_t limit);
/// Whether that would give a text with this `stable_hash`.
bool has_hash(const std::string& path, std::size_t limit, std::uint64_t hash);

/// Tells whether anyone but root could change what a path leads to. Looks at each folder once.
class RootOnlyCheck {
 public:
  Status check(const std::string& path, int links_left = 40);

 private:
  std::map<std::string, Status> folders_;
};

}  // namespace schedulerd
