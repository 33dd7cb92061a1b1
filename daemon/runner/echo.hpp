#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/file.hpp"

namespace schedulerd::runner {

/// Copies lines to standard output without ever waiting for its reader.
///
/// Standard output is shared with the daemon, so it cannot be made non-blocking. A child does the waiting instead,
/// behind a pipe; lines that do not fit in that are dropped and counted.
class Echo {
 public:
  static Result<Echo> start();

  /// Copies the whole lines of `pending`, each behind `job`, and removes them. A long line is broken.
  void copy_lines(std::string_view job, std::string& pending);

 private:
  explicit Echo(Descriptor pipe) : pipe_(std::move(pipe)) {}

  void send(std::string_view lines);

  Descriptor pipe_;
  std::int64_t dropped_ = 0;
};

}  // namespace schedulerd::runner
