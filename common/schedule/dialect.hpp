#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/result.hpp"

namespace schedulerd {

enum class Dialect : std::uint8_t { unix_cron, spring, quartz };

/// "unix", "spring" or "quartz".
[[nodiscard]] std::string_view dialect_name(Dialect dialect);

/// The inverse, in any letter case.
[[nodiscard]] Result<Dialect> parse_dialect(std::string_view name);

}  // namespace schedulerd
