#include "ctl/render/times.hpp"

#include <fmt/core.h>

#include <array>

#include "common/schedule/moment.hpp"

namespace schedulerd::ctl {

std::optional<Instant> instant_of(const Json& value) {
  if (!value.if_string()) return std::nullopt;
  const Result<Moment> moment = Moment::parse(value.text());
  return moment ? std::optional{moment->in(Zone{})} : std::nullopt;
}

std::string relative(Instant time, Instant now) {
  const Duration distance = std::chrono::round<std::chrono::seconds>(std::chrono::abs(time - now));
  if (distance == 0s) return "now";
  return time > now ? "in " + format_roughly(distance) : format_roughly(distance) + " ago";
}

std::string local_time(Instant time, Zone zone) {
  std::string text = format_utc(std::chrono::floor<std::chrono::seconds>(time) + zone.offset_at(time));
  text[text.find('T')] = ' ';
  text.pop_back();
  return text;
}

std::string absolute_and_relative(Instant time, Zone zone, Instant now) {
  constexpr std::array days{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  const std::chrono::weekday day{std::chrono::floor<std::chrono::days>(time + zone.offset_at(time))};
  return fmt::format("{} {} ({})", days.at(day.c_encoding()), zone.format(time), relative(time, now));
}

}  // namespace schedulerd::ctl
