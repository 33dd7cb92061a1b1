#pragma once

#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {

/// Submits each line of stdin as soon as it has come, with the fields of `defaults` that it lacks. Prints the runs,
/// complains of each bad line by its number, with `--wait` waits for the runs, and gives the exit status.
int submit_batch(Invocation& call, const Json& defaults);

}  // namespace schedulerd::ctl
