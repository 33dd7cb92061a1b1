#include "common/base/result.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace schedulerd {

Error Error::at(std::string_view place) const { return {fmt::format("{}: {}", place, message), remedy}; }

std::string Error::text() const { return remedy.empty() ? message : fmt::format("{}\n  {}", message, remedy); }

Error os_error(std::string_view action) {
  const int code = errno;
  return {fmt::format("cannot {}: {}", action, std::generic_category().message(code))};
}

}  // namespace schedulerd
