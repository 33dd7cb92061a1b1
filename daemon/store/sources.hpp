#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/database.hpp"
#include "daemon/store/store.hpp"

namespace schedulerd {

// A source may be 100 MB, so these stream it: a statement would make a copy or two in memory.

/// Without `bytes`, removes it.
void save_source(Database& database, std::string_view name, const std::optional<std::string>& bytes);
std::optional<std::string> read_source(Database& database, std::string_view name);
std::vector<StoredSource> read_sources(Database& database);

}  // namespace schedulerd
