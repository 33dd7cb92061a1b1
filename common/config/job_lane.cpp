#include "common/config/job_lane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "common/config/limits.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t jobs_in_a_stripe = 128;

/// About how much memory a job takes for what it did not spell out, beyond the text of its defaults.
std::size_t bytes_taken_on(const Job& job, const Job& previous, const Defaults& defaults) {
  constexpr std::size_t bytes_per_value = 64;
  const bool shares =
      previous && &job.profile().process == &previous.profile().process && &job.policy() == &previous.policy();
  std::size_t bytes = shares ? 0 : bytes_per_value * defaults.values;
  const bool own_triggers = !previous || &job.profile() != &previous.profile();
  for (std::size_t index = 0; index < job.triggers().size(); ++index) {
    const std::size_t exclusions = job.triggers()[index].exclude.size();
    bytes += job.cron_text(index).size() + sizeof(Trigger) + exclusions * (own_triggers ? sizeof(Exclusion) : 8);
  }
  return bytes + (own_triggers ? job.profile().tags.size() * sizeof(std::string) : 0);
}

template <typename T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace

JobLane::JobLane(ReadContext context, std::atomic<std::size_t>& stripes_taken)
    : context_(std::move(context)), stripes_taken_(stripes_taken) {}

void JobLane::read(std::string_view text, const Json* defaults) {
  const auto take = [&](const Json& item, const Json& document) {
    if (!defaults_) adopt_defaults(defaults != nullptr ? *defaults : document["defaults"]);
    take_job(item);
    return !excess(tally_);
  };
  const auto wants = std::bind_front(&JobLane::wants, this);
  document_ = parse_json(text, {.key = "jobs", .take = take, .wants = wants, .bounded = true});
}

bool JobLane::wants(std::size_t index) {
  index_ = index;
  if (const std::size_t number = index / jobs_in_a_stripe; number >= stripes_reached_) {
    stripes_reached_ = number + 1;
    std::size_t taken_so_far = number;
    stripe_ = stripes_taken_.compare_exchange_strong(taken_so_far, number + 1) ? &stripes_[number] : nullptr;
  }
  return stripe_ != nullptr;
}

void JobLane::adopt_defaults(const Json& defaults) {
  defaults_ = defaults;
  if (defaults.is_null()) return;
  Problems told_by_another_lane;
  auto read = read_defaults(defaults, context_, index_ == 0 ? stripe_->problems : told_by_another_lane);
  has_bad_defaults_ = !read;
  if (read) context_.defaults = std::move(read);
}

void JobLane::take_job(const Json& object) {
  static const Job none;
  JobFile& stripe = *stripe_;
  Problems& problems = stripe.problems;
  const std::size_t first = problems.size();
  const Defaults& defaults = or_none(context_.defaults.get());
  ++tally_.items;
  tally_.inherited_bytes += defaults.bytes;
  if (Job job = series_.read(object, context_, problems)) {
    tally_.inherited_bytes += bytes_taken_on(job, stripe.jobs.empty() ? none : stripe.jobs.back(), defaults);
    stripe.jobs.push_back(std::move(job));
    if (warnings_ > max_warnings) problems.resize(first);
    warnings_ += problems.size() - first;
    return;
  }
  tally_.errors += problems.size() - first;
  if (!problems.back().job.empty()) return stripe.broken_jobs.push_back(problems.back().job);
  stripe.incomplete = true;
  for (Problem& problem : std::span{problems}.subspan(first)) {
    problem.field = fmt::format("jobs[{}]{}{}", index_, problem.field.empty() ? "" : ".", problem.field);
  }
}

std::optional<Error> JobLane::excess(const Tally& tally) const {
  if (tally.items > max_jobs) return Error{fmt::format("it has more than {} jobs", max_jobs), "split it"};
  if (tally.errors > max_errors_per_file) return Error{fmt::format("it has more than {} errors", max_errors_per_file)};
  const std::size_t most = context_.owner.empty() ? max_inherited_bytes : max_user_inherited_bytes;
  if (tally.inherited_bytes <= most) return std::nullopt;
  return Error{fmt::format("with the defaults and calendars written out in each job, it is over {} MiB", most >> 20),
               "shorten them"};
}

Result<Listing> JobLane::join(std::span<JobLane> lanes) {
  Listing listing;
  Tally total;
  std::map<std::size_t, JobFile> stripes;
  for (JobLane& lane : lanes) {
    total.items += lane.tally_.items;
    total.errors += lane.tally_.errors;
    total.inherited_bytes += lane.tally_.inherited_bytes;
    if (lane.stripes_.contains(0)) listing = {.defaults = lane.defaults_, .is_broken = lane.has_bad_defaults_};
    stripes.merge(lane.stripes_);
  }
  JobFile& file = listing.file;
  file.jobs.reserve(total.items);
  for (auto& [number, stripe] : stripes) {
    move_to_end(file.jobs, stripe.jobs);
    move_to_end(file.broken_jobs, stripe.broken_jobs);
    move_to_end(file.problems, stripe.problems);
    file.incomplete |= stripe.incomplete;
  }
  if (std::optional<Error> error = lanes.front().excess(total)) {
    if (total.errors > max_errors_per_file)
      error->remedy = "the first is: " + std::ranges::find_if(file.problems, &Problem::is_error)->text();
    return *error;
  }
  // Only the lane that reads a job finds it too large or too deep, so the lanes may have stopped at different faults.
  const auto is_earlier = [](const JobLane& a, const JobLane& b) {
    if (a.document_ || b.document_) return !a.document_;
    return a.index_ != b.index_ ? a.index_ < b.index_ : a.stripe_ != nullptr;
  };
  Result<Json>& document = std::ranges::min_element(lanes, is_earlier)->document_;
  if (!document) return document.error();
  listing.document = *std::move(document);
  return listing;
}

}  // namespace schedulerd
