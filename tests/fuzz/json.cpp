#include "common/base/json_parsers.hpp"
#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  const JsonStream whole;
  JsonBuilder quick{whole};
  JsonBuilder thorough{whole};
  const Status valid = parse_with_nlohmann(input, thorough);
  if (!valid) require_readable(valid.error().message);
  if (!parse_with_boost(input, quick)) return;
  require(bool{valid}, "Boost.JSON takes nothing that nlohmann-json refuses");
  require(std::move(quick).finish() == std::move(thorough).finish(), "both read the same");
}
