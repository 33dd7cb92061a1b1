#pragma once

#include <utility>

#include "common/base/result.hpp"

namespace schedulerd::ctl {

constexpr int exit_ok = 0;
constexpr int exit_failed = 1;
constexpr int exit_usage = 2;
constexpr int exit_no_daemon = 3;

/// Ends the command. It is thrown rather than returned because nearly every caller could only pass it on to `main`.
struct Failure {
  Error error;
  int status = exit_failed;
};

/// The value, or the end of the command.
template <typename T>
T must(Result<T> result) {
  if (!result) throw Failure{result.error()};
  return *std::move(result);
}

inline void must(const Status& status) {
  if (!status) throw Failure{status.error()};
}

}  // namespace schedulerd::ctl
