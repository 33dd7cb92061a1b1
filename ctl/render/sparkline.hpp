#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace schedulerd::ctl {

/// A bar for each value, from zero to the largest. `zero` stands for a value of 0.
std::string sparkline(std::span<const std::int64_t> values, std::string_view zero = "▁");

}  // namespace schedulerd::ctl
