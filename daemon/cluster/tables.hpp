#pragma once

#include <string>

#include "daemon/cluster/postgres.hpp"

namespace schedulerd {

/// Connects, and creates or upgrades the tables; any number of hosts may do so at once. Refuses newer tables.
void open_cluster_database(Postgres& database, const std::string& connection_string);

/// Wakes the hosts that listen. The payload is the sender's identity if it has written jobs, or this if it has come or
/// gone.
constexpr std::string_view roll_has_changed = "roll";
void announce(Postgres& database, std::string_view payload);

}  // namespace schedulerd
