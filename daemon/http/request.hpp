#pragma once

#include "common/base/result.hpp"
#include "common/job/process.hpp"

namespace schedulerd::http {

/// Fills `${NAME}` and `${NAME:default}` in the URL and the headers from our environment, and chooses the method and
/// the body's type if they were left open. An error never holds a variable's value.
Result<HttpRequest> complete(HttpRequest request);

}  // namespace schedulerd::http
