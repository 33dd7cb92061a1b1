#pragma once

#include <string_view>

#include "common/base/json_builder.hpp"

// The two libraries behind `parse_json`. nlohmann-json decides what is valid, and can say what is wrong. Boost.JSON
// reads nine times as fast, but cannot.

namespace schedulerd {

/// False unless it has read all of the text, and just as nlohmann-json would.
bool parse_with_boost(std::string_view text, JsonBuilder& builder);

Status parse_with_nlohmann(std::string_view text, JsonBuilder& builder);

}  // namespace schedulerd
