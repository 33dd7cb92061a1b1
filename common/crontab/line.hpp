#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "common/base/result.hpp"

namespace schedulerd {

struct CrontabBlank {};

struct CrontabComment {
  std::string_view text;
};

struct CrontabVariable {
  std::string_view name;
  std::string_view value;
};

struct CrontabEntry {
  std::string schedule;  ///< A macro, or five fields with one space between them. Not checked.
  std::string_view user;
  std::string command;
  std::string input;  ///< What follows a bare `%`.
  bool has_bare_percent = false;
  bool mails_only_on_failure = false;  ///< cronie's `-n`.
};

using CrontabLine = std::variant<CrontabBlank, CrontabComment, CrontabVariable, CrontabEntry>;

/// Takes one line apart as cron does. The result points into `text`.
Result<CrontabLine> parse_crontab_line(std::string_view text, bool has_user_field);

}  // namespace schedulerd
