#include "common/crontab/variables.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/base/text.hpp"
#include "common/schedule/duration.hpp"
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
    const std::string minutes = *delay + "m";
    if (!std::ranges::all_of(*delay, absl::ascii_isdigit) || !parse_duration(minutes)) {
      return Error{fmt::format("RANDOM_DELAY: {} is not a delay", in_quotes(*delay)), "write whole minutes"};
    }
    job.add("jitter", minutes);
  }
  return {};
}

Status CrontabVariables::add_surroundings(Json& job) const {
  const std::string& shell = *find("SHELL");
  if (shell.empty()) return Error{"SHELL is empty", "name a shell, or remove the line that sets it"};
  job.add("shell", Json::Array{shell, "-c"});
  if (const std::string* home = find("HOME")) {
    if (!home->starts_with('/')) {
      return Error{fmt::format("HOME: {} is not an absolute path", in_quotes(*home)), "write the folder out"};
    }
    job.add("workingDirectory", *home);
  }
  job.add("environment", Json::Object{values_.begin(), values_.end()});
  return {};
}

Status CrontabVariables::add_mail(std::string hook, std::string_view owner, Json& job) const {
  const std::string* given = find("MAILTO");
  Json::Array addresses;
  const auto separates = [](char c) { return c == ',' || c == ' ' || c == '\t'; };
  for (Scanner scanner{given != nullptr ? *given : owner}; !scanner.done(); scanner.take_while(separates)) {
    const std::string_view address = scanner.take_while(std::not_fn(separates));
    if (address.starts_with('-') || std::ranges::any_of(address, absl::ascii_iscntrl)) {
      return Error{fmt::format("cannot mail {}", in_quotes(address)), "set MAILTO to addresses, or to nothing"};
    }
    if (!address.empty()) addresses.emplace_back(address);
  }
  if (addresses.empty()) return {};
  job.add(std::move(hook), Json::Object{{"mail", addresses.size() == 1 ? addresses.front() : Json(addresses)}});
  return {};
}

const std::string* CrontabVariables::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? &found->second : nullptr;
}

}  // namespace schedulerd
