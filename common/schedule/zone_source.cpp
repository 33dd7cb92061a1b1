#include "common/schedule/zone_source.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"

namespace schedulerd {
namespace {

namespace fs = std::filesystem;

/// IANA's names start with a capital, which leaves out "posix/", "right/", "localtime" and the tables beside them.
bool could_name_zone(std::string_view name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+'; };
  return !name.empty() && absl::ascii_isupper(name.front()) && std::ranges::all_of(name, allowed) &&
         name.find("//") == std::string_view::npos;
}

/// A file such as /etc/localtime has the name of the zone that it links to.
ZoneSource zone_in_file(const std::string& path) {
  constexpr std::string_view folder = "zoneinfo/";
  std::error_code failure;
  if (!fs::exists(path, failure)) return {"UTC", path};
  for (const fs::path& candidate : {fs::read_symlink(path, failure), fs::canonical(path, failure)}) {
    const std::size_t at = candidate.native().rfind(folder);
    if (at != std::string::npos) return {candidate.native().substr(at + folder.size()), path};
  }
  return {"local time", path};
}

}  // namespace

std::string zone_directory() {
  const char* given = std::getenv("TZDIR");
  std::error_code failure;
  return given != nullptr && *given != '\0' ? fs::absolute(given, failure).native() : "/usr/share/zoneinfo";
}

ZoneSource host_zone_source() {
  const char* variable = std::getenv("TZ");
  std::string_view value = variable != nullptr ? variable : "localtime";
  if (value.starts_with(':')) value.remove_prefix(1);
  if (value == "localtime") return zone_in_file("/etc/localtime");
  if (value.starts_with('/')) return zone_in_file(std::string{value});
  return named_zone_source(value).value_or(ZoneSource{value.empty() ? "UTC" : std::string{value}, ""});
}

std::optional<ZoneSource> named_zone_source(std::string_view name) {
  if (!could_name_zone(name)) return std::nullopt;
  std::string path = fmt::format("{}/{}", zone_directory(), name);
  std::error_code failure;
  // UTC needs no file.
  if (name != "UTC" && !fs::is_regular_file(path, failure)) return std::nullopt;
  return ZoneSource{std::string{name}, std::move(path)};
}

std::vector<std::string> installed_zones() {
  const fs::path directory = zone_directory();
  std::vector<std::string> names{"UTC"};
  std::error_code failure;
  for (fs::recursive_directory_iterator file{directory, failure}, end; file != end; file.increment(failure)) {
    std::string name = file->path().lexically_relative(directory);
    if (!could_name_zone(name)) {
      file.disable_recursion_pending();
    } else if (name != "UTC" && file->is_regular_file(failure)) {
      names.push_back(std::move(name));
    }
  }
  std::ranges::sort(names);
  return names;
}

Error unknown_zone(std::string_view name, const std::vector<std::string>& installed) {
  const std::string message = fmt::format("unknown zone {}", in_quotes(name));
  if (installed.size() == 1) return {message, fmt::format("install tzdata: {} has no zones", zone_directory())};

  std::string city{name.substr(name.rfind('/') + 1)};
  std::ranges::replace(city, ' ', '_');
  for (const std::string_view zone : installed) {
    if (Scanner::same_word(zone.substr(zone.rfind('/') + 1), city)) {
      return {message, fmt::format(R"(did you mean "{}"?)", zone)};
    }
  }
  // An abbreviation such as PST is one letter away from several zones that are hours away.
  const std::vector<std::string_view> candidates{installed.begin(), installed.end()};
  const std::string guess = name.find('/') != std::string_view::npos ? did_you_mean(name, candidates) : "";
  return {message, guess.empty() ? R"(write an IANA name such as "Europe/Berlin" or "UTC")" : guess};
}

}  // namespace schedulerd
