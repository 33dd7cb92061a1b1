#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/crontab/line.hpp"

namespace schedulerd {

/// The variables that a crontab has set so far, and the fields of a job that they amount to.
class CrontabVariables {
 public:
  /// Gives a warning if the variable does less here than in cron.
  std::optional<Error> set(const CrontabVariable& variable);

  /// `zone` and `jitter`.
  Status add_timing(Json& job) const;

  /// `shell`, `workingDirectory` and `environment`.
  Status add_surroundings(Json& job) const;

  /// The hook of that name, to mail whoever cron would.
  Status add_mail(std::string hook, std::string_view owner, Json& job) const;

  /// Roughly what they add to each job in a file.
  std::size_t bytes() const { return bytes_; }

 private:
  const std::string* find(std::string_view name) const;

  std::map<std::string, std::string, std::less<>> values_{{"PATH", "/usr/bin:/bin"}, {"SHELL", "/bin/sh"}};
  std::size_t bytes_ = 0;
};

}  // namespace schedulerd
