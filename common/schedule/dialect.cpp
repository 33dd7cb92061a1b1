#include "common/schedule/dialect.hpp"

#include <fmt/core.h>

#include <array>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {

std::string_view dialect_name(Dialect dialect) {
  constexpr std::array<std::string_view, 3> names{"unix", "spring", "quartz"};
  return names[static_cast<std::size_t>(dialect)];
}

Result<Dialect> parse_dialect(std::string_view name) {
  for (const Dialect dialect : {Dialect::unix_cron, Dialect::spring, Dialect::quartz}) {
    if (Scanner::same_word(name, dialect_name(dialect))) return dialect;
  }
  return Error{fmt::format("unknown dialect {}", in_quotes(name)), R"(write "unix", "spring" or "quartz")"};
}

}  // namespace schedulerd
