#include "ctl/render/sparkline.hpp"

#include <algorithm>
#include <array>

namespace schedulerd::ctl {

std::string sparkline(std::span<const std::int64_t> values, std::string_view zero) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::int64_t largest = values.empty() ? 0 : *std::max_element(values.begin(), values.end());
  std::string line;
  for (const std::int64_t value : values) line += value > 0 ? bars.at((value * bars.size() - 1) / largest) : zero;
  return line;
}

}  // namespace schedulerd::ctl
