#pragma once

#include <string>

#include "common/base/result.hpp"
#include "common/job/process.hpp"

namespace schedulerd::runner {

/// Reads `NAME=value` lines as a shell would, with comments, `export` and quotes, but expands nothing. The file holds
/// secrets, so an error gives a line's number and never its text.
Result<NamedValues> read_environment_file(const std::string& path);

}  // namespace schedulerd::runner
