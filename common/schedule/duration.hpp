#pragma once

#include <span>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace schedulerd {

enum class BareNumber { refused, milliseconds };

/// "500ms", "1h30m", "1.5h", "2 days", "PT15M", or "level:3" for the third of `levels`. Never negative, and at most
/// 200 years, so that sums of times cannot overflow.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text, BareNumber bare = BareNumber::refused,
                                              std::span<const Duration> levels = {});

}  // namespace schedulerd
