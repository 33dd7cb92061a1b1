#include "common/schedule/moment.hpp"
#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  const Zone zone = *Zone::named("America/Santiago");
  const auto time = parse_time(input, zone, fuzz_now, Tense::past);
  require_readable(time ? zone.format(*time) : time.error().message);

  const auto moment = Moment::parse(input);
  if (!moment) return require_readable(moment.error().message);
  require(*Moment::parse(moment->text()) == *moment, "a moment survives being written");
  require(moment->in(zone) <= moment->end_in(zone), "a moment ends after it begins");
}
