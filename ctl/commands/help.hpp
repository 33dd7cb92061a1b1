#pragma once

#include <string>

#include "ctl/commands/command.hpp"
#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {

/// "schedctl why JOB [TIME]".
std::string usage_of(const CommandEntry& entry, const Command& command);

std::string help_overview(const Terminal& terminal);
std::string help_for(const CommandEntry& entry, const Terminal& terminal);

}  // namespace schedulerd::ctl
