#pragma once

#include <span>
#include <string>
#include <vector>

namespace schedulerd::ctl {

/// Does what the words after the program's name say, and gives the exit status.
int dispatch(std::vector<std::string> line);

/// Where the command's name is among those words, or their number if it is not there.
std::size_t position_of_command(std::span<const std::string> line);

}  // namespace schedulerd::ctl
