#pragma once

#include <vector>

#include "common/job/draft.hpp"
#include "common/job/read.hpp"

namespace schedulerd {

/// Reads a list of jobs. A long one is written by a program, and its jobs mostly differ only in what is no part of
/// their profile: name, description, cron expression and command. Then only those are read again.
class JobSeries {
 public:
  /// As `read_job`. `context` must be the same each time.
  Job read(const Json& object, const ReadContext& context, Problems& problems);

 private:
  void take_as_model(const Json& object, const Job& job);
  Job read_variation(const Json& object, const ReadContext& context);

  Job previous_;  ///< The last one that was read in full.
  Job model_;
  Json::Object members_;
  std::vector<const Field<Draft>*> varying_;  ///< For each of `members_`, its field if that may differ.
  Draft draft_;
  Words crons_;
};

}  // namespace schedulerd
