#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/base/file.hpp"

namespace schedulerd::runner {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

/// Both ends close on `exec`. They are empty if the call failed.
[[nodiscard]] Pipe make_pipe(int flags = 0);

/// For files of the kernel's that may not be there.
[[nodiscard]] std::string read_or_empty(const std::string& path);

/// Differs in each boot of the kernel. Empty if it cannot be read.
[[nodiscard]] std::string boot_id();

[[nodiscard]] std::vector<std::string> names_in(const std::string& folder);

/// Asks `done` until it says so, for a few seconds at most. Blocks, so it is only for start-up.
bool wait_until(const std::function<bool()>& done);

}  // namespace schedulerd::runner
