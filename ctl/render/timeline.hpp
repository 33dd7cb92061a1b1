#pragma once

#include <string>

#include "common/base/json.hpp"
#include "common/schedule/zone.hpp"
#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {

/// How many columns to ask the daemon for.
std::size_t timeline_columns(const Terminal& terminal);

/// The result of the socket's `timeline` as a picture: an axis, a row a job, the number of starts, and a legend.
std::string render_timeline(const Json& timeline, Zone zone, const Terminal& terminal);

}  // namespace schedulerd::ctl
