#pragma once

#include <cstdint>
#include <vector>

#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {

// What `add` and `submit` share: an option for each field of a job.

enum class Purpose : std::uint8_t { job, task };

/// `own`, then the options of the fields.
std::vector<Option> with_field_options(std::vector<Option> own, Purpose purpose);

/// The job object that those options and the words after `--` spell; null if there are none.
Json fields_from(const Arguments& arguments);

/// Throws a `Failure` of usage unless the object has a command or a request.
void require_action(const Json& fields);

}  // namespace schedulerd::ctl
