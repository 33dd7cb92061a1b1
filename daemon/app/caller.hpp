#pragma once

#include <string>
#include <string_view>

#include "common/base/json.hpp"

namespace schedulerd {

/// Who asks, and so what they may see. A user named by `access` knows "alice/backup" as "backup".
struct Caller {
  std::string name;
  std::string owner;  ///< Their name if `access` is what lets them in; else empty.

  bool is_guest() const { return !owner.empty(); }
  /// For the full name of a job, a submission or a pool.
  bool sees(std::string_view full_name) const;
  std::string full_name(std::string_view name) const;
  std::string_view short_name(std::string_view full_name) const;

  /// With short names in place of full ones. Definitions are left as they are.
  std::string shown(std::string text) const;
  Json shown_json(Json value) const;
};

}  // namespace schedulerd
