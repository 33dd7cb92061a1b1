#pragma once

#include <sys/resource.h>

#include <optional>
#include <string>

#include "common/base/file.hpp"

namespace schedulerd {

/// Differs in each boot of the machine and in each start of a container.
std::string boot_identity();
std::string host_name();

/// The name of that user, or nothing. May block on the network.
std::optional<std::string> user_name(uid_t uid);

/// Makes the folder, closes it to others and locks it for as long as the result is open.
Result<Descriptor> claim_state_directory(const std::string& path);

/// Raises the soft limit of open files to the hard one. Gives both as they were.
rlimit raise_open_file_limit();

void reap_children();

/// Has large blocks always go back to the kernel when freed. Call it first thing.
void keep_memory_lean();
/// Gives back the small ones too, after work that needed many.
void release_free_memory();

}  // namespace schedulerd
