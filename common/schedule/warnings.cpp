#include "common/schedule/warnings.hpp"

#include <fmt/core.h>

#include <array>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

Error uneven_step_warning(const UnevenStep& uneven) {
  struct Words {
    std::string_view unit;
    std::string_view within;
    std::string_view symbol;
  };
  constexpr std::array<Words, 5> by_field{{{"second", "minute", "s"},
                                           {"minute", "hour", "m"},
                                           {"hour", "day", "h"},
                                           {"day", "month", "d"},
                                           {"month", "year", ""}}};
  const auto& [unit, within, symbol] = by_field.at(static_cast<std::size_t>(uneven.field));
  return {fmt::format("the step of {} in the {} field starts over each {}, so it does not mean every {}", uneven.step,
                      field_name(uneven.field), within, counted(uneven.step, unit)),
          symbol.empty() ? "list the months, or for an even interval use fixedRate"
                         : fmt::format(R"(for an even interval, use "fixedRate": "{}{}")", uneven.step, symbol)};
}

/// All of a small unit within single ones of the next is usually a forgotten 0. Within a range, it is a window.
bool is_burst(bits::Set small, bits::Set large) { return small == CronPattern::all_sixty && (large & large >> 1) == 0; }

Error burst_warning(std::string_view small, std::string_view large) {
  return {fmt::format("it is due every {} of each {} that matches, 60 times in a row", small, large),
          fmt::format("to run once, write 0 in the {} field", small)};
}

Error both_days_warning(bool either_day) {
  if (either_day) {
    return {"both day fields are restricted, so it is due on the days that match either one",
            "for the days that match both, put a seconds field in front; for the first Monday, write MON#1"};
  }
  return {"both day fields are restricted and one starts with *, so it is due only on the days that match both",
          "for the days that match either one, write a range in place of the *"};
}

}  // namespace

std::vector<Error> cron_warnings(const CronSchedule& schedule) {
  const CronPattern& pattern = schedule.pattern();
  std::vector<Error> warnings;
  if (pattern.uneven_step) warnings.push_back(uneven_step_warning(*pattern.uneven_step));
  if (is_burst(pattern.seconds, pattern.minutes)) warnings.push_back(burst_warning("second", "minute"));
  if (is_burst(pattern.minutes, pattern.hours)) warnings.push_back(burst_warning("minute", "hour"));
  // With `1-31` or `0-6` for one of them, "either" makes the other count for nothing.
  const bool days = pattern.days.restricted();
  const bool weekdays = pattern.weekdays.restricted();
  if (pattern.dialect == Dialect::unix_cron && (pattern.either_day ? days || weekdays : days && weekdays)) {
    warnings.push_back(both_days_warning(pattern.either_day));
  }
  return warnings;
}

}  // namespace schedulerd
