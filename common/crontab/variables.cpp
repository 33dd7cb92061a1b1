#include "common/crontab/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"
#include "common/schedule/zone.hpp"

namespace schedulerd {

std::optional<Error> CrontabVariables::set(const CrontabVariable& variable) {
  const auto [name, value] = variable;
  if (name == "LOGNAME") return Error{"LOGNAME is left out, since cron does not let a crontab change it"};

  constexpr std::size_t overhead = 64;
  const auto [place, is_new] = values_.try_emplace(std::string{name});
  bytes_ += value.size() + (is_new ? name.size() + overhead : 0);
  bytes_ -= std::min(bytes_, place->second.size());
  place->second = value;

  if (name == "MAILFROM" || name == "CONTENT_TYPE" || name == "CONTENT_TRANSFER_ENCODING") {
    return Error{fmt::format("{} reaches the command, but does not change the mail", name),
                 "for other headers, use a hook with a command"};
  }
  if (name == "PATH" && value.find('$') != std::string_view::npos) {
    return Error{"the $ in PATH is kept as it is, since cron does not expand variables", "write the folders out"};
  }
  return std::nullopt;
}

Status CrontabVariables::add_timing(Json& job) const {
  if (const std::string* name = find("CRON_TZ"); name != nullptr && !name->empty()) {
    const auto zone = Zone::named(*name);
    if (!zone) return zone.error().at("CRON_TZ");
    job.add("zone", zone->name());
  }
  if (const std::string* delay = find("RANDOM_DELAY"); delay != nullptr && !delay->empty()) {
    Scanner scanner{*delay};
    const auto minutes = scanner.number();
    if (!minutes || !scanner.done()) {
      return Error{fmt::format("RANDOM_DELAY: {} is not a number", in_quotes(*delay)), "write whole minutes"};
    }
    if (*minutes > 0) job.add("jitter", fmt::format("{}m", *minutes));
  }
  return {};
}

void CrontabVariables::add_surroundings(Json& job) const {
  job.add("shell", Json::Array{*find("SHELL"), "-c"});
  if (const std::string* home = find("HOME")) job.add("workingDirectory", *home);
  job.add("environment", Json::Object{values_.begin(), values_.end()});
}

Json CrontabVariables::recipients(std::string_view owner) const {
  const std::string* given = find("MAILTO");
  Json::Array addresses;
  const auto separates = [](char c) { return c == ',' || c == ' ' || c == '\t'; };
  for (Scanner scanner{given != nullptr ? *given : owner}; !scanner.done(); scanner.take_while(separates)) {
    const std::string_view address = scanner.take_while(std::not_fn(separates));
    if (!address.empty()) addresses.emplace_back(address);
  }
  if (addresses.empty()) return {};
  return addresses.size() == 1 ? addresses.front() : Json(std::move(addresses));
}

const std::string* CrontabVariables::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? &found->second : nullptr;
}

}  // namespace schedulerd
