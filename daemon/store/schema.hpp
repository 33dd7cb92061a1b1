#pragma once

#include <string>

#include "daemon/store/database.hpp"

namespace schedulerd {

/// The connection that writes, to a store of this release's version. A file that is refused is not changed.
Result<Database> open_for_writing(const std::string& path);

/// Closing this connection will not move the log into the database.
void leave_untouched(const Database& database);

}  // namespace schedulerd
