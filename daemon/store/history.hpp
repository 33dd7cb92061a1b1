#pragma once

#include <vector>

#include "daemon/store/database.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// One page of history, by whichever index reads little more than that page.
std::vector<Record> read_history(Database& database, const HistoryQuery& query);

}  // namespace schedulerd
