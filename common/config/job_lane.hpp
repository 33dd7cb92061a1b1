#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/config/job_file.hpp"
#include "common/job/series.hpp"

namespace schedulerd {

/// What one pass over the text of a job file finds.
struct Listing {
  Json document;  ///< Without its list of jobs.
  JobFile file;
  std::optional<Json> defaults;  ///< What the jobs were read over, if there are any.
  bool is_broken = false;        ///< Something around the jobs is wrong, so none of them holds.
};

/// One thread's share of the jobs of a file. Each lane parses all of the text, which is quick, and reads those
/// stripes of its jobs that it is the first to reach.
class alignas(64) JobLane {
 public:
  /// The lanes of a file have `stripes_taken` in common.
  JobLane(ReadContext context, std::atomic<std::size_t>& stripes_taken);

  /// The jobs are read over `defaults` or, if that is null, over the `defaults` that come before them.
  void read(std::string_view text, const Json* defaults);

  /// The same however the lanes have shared the work. An error if the text is no JSON, or is past a limit.
  static Result<Listing> join(std::span<JobLane> lanes);

 private:
  struct Tally {
    std::size_t items = 0;
    std::size_t errors = 0;
    std::size_t inherited_bytes = 0;
  };

  bool wants(std::size_t index);
  void adopt_defaults(const Json& defaults);
  void take_job(const Json& object);
  std::optional<Error> excess(const Tally& tally) const;

  ReadContext context_;
  std::atomic<std::size_t>& stripes_taken_;
  Result<Json> document_ = Json{};
  std::optional<Json> defaults_;
  bool has_bad_defaults_ = false;
  std::map<std::size_t, JobFile> stripes_;
  JobFile* stripe_ = nullptr;  ///< That of the item at hand, if it is this lane's.
  std::size_t stripes_reached_ = 0;
  std::size_t index_ = 0;  ///< Of the item at hand.
  JobSeries series_;
  Tally tally_;
  std::size_t warnings_ = 0;
};

}  // namespace schedulerd
