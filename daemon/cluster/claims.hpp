#pragma once

#include <span>
#include <vector>

#include "common/engine/fleet.hpp"
#include "daemon/cluster/postgres.hpp"

namespace schedulerd {

/// Makes the offers, each for another job, in one atomic statement.
std::vector<Answer> make_offers(Postgres& database, const Member& member, std::span<const Offer> offers);

}  // namespace schedulerd
