#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"
#include "common/job/job.hpp"

namespace schedulerd {

struct Defaults;

/// The job as an object for a job file, without the fields that are at their built-in default, unless `defaults` would
/// give them another value. A job of a user named by `access` is written as that user would write it.
Json to_json(const Job& job, const Defaults* defaults = nullptr);

/// The JSON Schema of a job file.
Json job_file_schema();

enum class OptionKind : std::uint8_t {
  flag,     ///< Its value is "true" or "false".
  text,     ///< Also durations, times and sizes.
  path,     ///< Made absolute.
  integer,  ///< A whole number.
  list,     ///< Repeatable; each value is one item.
  numbers,  ///< Repeatable; whole numbers, also with commas between them.
  words,    ///< Words with blanks between them, or a JSON list.
  pairs,    ///< Repeatable; NAME=VALUE.
  json,     ///< A JSON object or list, or the plain text that stands for the usual one.
};

/// A field as an option of `schedctl add` and `submit`.
struct FieldOption {
  std::string field;   ///< "fixedRate", "retry.attempts".
  std::string option;  ///< "--fixed-rate", "--retry-attempts"; perhaps with a second name: "--environment,--env".
  OptionKind kind = OptionKind::text;
  std::string_view placeholder;  ///< "DURATION".
  std::string_view help;
  std::string_view group;  ///< "When", "What" or "How".
  bool for_submit = true;  ///< Of "When", only `at` and `zone` are. `submit` adds `--name`, `--in` and `--key` itself.

  bool repeatable() const {
    return kind == OptionKind::list || kind == OptionKind::numbers || kind == OptionKind::pairs;
  }
};

/// Every field but `name`. `--command` takes shell text; words go into "command" as a list of `Json::from_bytes`.
std::span<const FieldOption> field_options();

/// Puts one occurrence of an option into a job object, which may still be null. Checks only the form of the value.
Status set_option(Json& job, const FieldOption& option, std::string_view value);

}  // namespace schedulerd
