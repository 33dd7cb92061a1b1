#pragma once

#include <string>
#include <string_view>

#include "common/job/job.hpp"
#include "common/job/record.hpp"

namespace schedulerd {

/// What a hook is told.
struct Tidings {
  std::string_view event;  ///< "failure", "success", "recovery", "output", "stuck", "overdue" or "missed".
  const Record& record;
  std::string text;  ///< What happened, without the job's name.
  std::string_view output_tail;
  std::string_view host;
};

/// One call of a hook, as an ordinary job with the name and the user of the one that it is about.
Job hook_job(const Job& about, const Hook& hook, const Tidings& tidings, std::string pool);

}  // namespace schedulerd
