#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"

namespace schedulerd {

/// Where the rules of a zone are to be found.
struct ZoneSource {
  std::string name;
  std::string path;  ///< Absolute; empty if TZ holds the rule itself, as in "JST-9".

  bool operator==(const ZoneSource&) const = default;
};

/// TZDIR, or where tzdata is installed.
[[nodiscard]] std::string zone_directory();

/// The zone that TZ gives, or else /etc/localtime.
[[nodiscard]] ZoneSource host_zone_source();

/// The zone that IANA spells exactly so. Never one outside the directory, whatever `name` is.
[[nodiscard]] std::optional<ZoneSource> named_zone_source(std::string_view name);

/// The names of all installed zones, sorted.
[[nodiscard]] std::vector<std::string> installed_zones();

/// That there is no such zone, with the one among `installed` that was probably meant.
[[nodiscard]] Error unknown_zone(std::string_view name, const std::vector<std::string>& installed);

}  // namespace schedulerd
