#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/result.hpp"

namespace schedulerd {

/// Read no more of a crontab than this.
constexpr std::size_t max_crontab_size = 256 << 20;

struct CrontabFile {
  std::string path;  ///< For messages only.
  std::string text;
};

struct CrontabOptions {
  bool system = false;  ///< Each line has a user field, as in /etc/crontab and /etc/cron.d.
  std::string user;     ///< Otherwise, whose crontab it is. If empty, the jobs name no user.
};

/// Something to tell of one line. The message starts with the path and the line's number.
struct CrontabProblem {
  enum class Severity : std::uint8_t {
    warning,  ///< The line was carried over, but deserves a look.
    error,    ///< The line was left out.
  };
  Severity severity;
  Error error;
};

struct CrontabImport {
  Json job_file;  ///< `{"jobs": [...]}`, with every line that could be carried over.
  std::vector<CrontabProblem> problems;
};

/// Turns crontabs into one job file that does what cron would. The same input always gives the same names.
[[nodiscard]] CrontabImport import_crontabs(std::span<const CrontabFile> files, const CrontabOptions& options);

}  // namespace schedulerd
