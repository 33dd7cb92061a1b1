#include "common/schedule/cron.hpp"

#include "common/schedule/describe.hpp"
#include "common/schedule/exclusion.hpp"
#include "common/schedule/warnings.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace schedulerd {
namespace {

void check_schedule(const CronSchedule& schedule) {
  require_readable(describe(schedule));
  for (const Error& warning : cron_warnings(schedule)) require_readable(warning.message);
  for (const std::string& note : daylight_saving_notes(schedule, fuzz_now)) require_readable(note);

  const auto next = schedule.next_after(fuzz_now);
  if (!next) return require(schedule.count_between(fuzz_now, fuzz_now + 1000 * 24h) == 0, "nothing is left to count");
  require(*next > fuzz_now && schedule.ever_fires(), "the next time lies ahead");
  require(schedule.last_until(*next) == next, "the next time is a due time");
  require(schedule.count_between(fuzz_now, *next) == 1, "no due time comes before the next");
}

}  // namespace

void fuzz(std::string_view input) {
  const Zone zone = *Zone::named("Europe/Berlin");
  for (const auto dialect : {std::optional<Dialect>{}, std::optional{Dialect::quartz}}) {
    const auto schedule = CronSchedule::parse(input, dialect, zone);
    schedule ? check_schedule(*schedule) : require_readable(schedule.error().message);
  }
  const auto exclusion = Exclusion::parse(input);
  if (!exclusion) return require_readable(exclusion.error().message);
  require(exclusion->covers_until(fuzz_now, zone) != fuzz_now, "an exclusion lets a search move on");
}

}  // namespace schedulerd
