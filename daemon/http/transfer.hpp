#pragma once

#include "common/base/result.hpp"
#include "common/job/process.hpp"

namespace schedulerd::http {

struct Transfer {
  Status status;           ///< Success if the reply came whole, with a status that was expected.
  bool line_open = false;  ///< The reply did not end with a newline.
};

/// Makes a complete request, and writes the reply's body to standard output. Follows no redirect, which could take a
/// secret header elsewhere. An error holds no part of the URL, which may be a secret too.
[[nodiscard]] Transfer transfer(const HttpRequest& request);

}  // namespace schedulerd::http
