#pragma once

#include <string_view>

#include "common/base/json_builder.hpp"

// The two libraries behind `parse_json`. Boost.JSON reads plain JSON nine times as fast. nlohmann-json also reads
// comments, and can say what is wrong.

namespace schedulerd {

/// False unless it has read all of the text, and just as nlohmann-json would.
bool parse_with_boost(std::string_view text, JsonBuilder& builder);

Status parse_with_nlohmann(std::string_view text, JsonBuilder& builder);

}  // namespace schedulerd
