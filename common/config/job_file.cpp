#include "common/config/job_file.hpp"

#include <array>
#include <filesystem>
#include <future>
#include <mutex>

#include "common/base/text.hpp"
#include "common/config/job_lane.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t bytes_worth_a_thread = 128 << 10;

/// Whether the document is a job rather than the frame around some. A slip in the frame's keys leaves it a frame.
bool is_one_job(const Json& document) {
  constexpr std::array<std::string_view, 2> frame_keys{"jobs", "defaults"};
  bool has_fields = false;
  for (const auto& [key, value] : document.members()) {
    if (value.is_null() || key == "$schema") continue;
    if (!did_you_mean(key, frame_keys).empty()) return false;
    has_fields = true;
  }
  return has_fields;
}

Result<Listing> read_listing(std::string_view text, ReadContext context, const Json* defaults) {
  // An environment may take notes.
  std::mutex asking;
  if (context.environment) {
    context.environment = [&asking, ask = std::move(context.environment)](const std::string& name) {
      const std::lock_guard lock{asking};
      return ask(name);
    };
  }
  std::atomic<std::size_t> stripes_taken = 0;
  std::vector<JobLane> lanes(text.size() < bytes_worth_a_thread ? 1 : 2, {context, stripes_taken});
  // If no thread can be had, the first lane does it all.
  std::future<void> second;
  if (lanes.size() > 1) second = std::async(&JobLane::read, &lanes.back(), text, defaults);
  lanes.front().read(text, defaults);
  if (second.valid()) second.get();
  return JobLane::join(lanes);
}

void read_only_job(Listing& listing, const std::string& path, ReadContext context) {
  JobFile& file = listing.file;
  context.default_name = path == "-" ? "" : std::filesystem::path{path}.stem().string();
  if (Job job = read_job(listing.document, context, file.problems)) return file.jobs.push_back(std::move(job));
  if (!file.problems.back().job.empty()) file.broken_jobs.push_back(file.problems.back().job);
  // It may not have been meant as one job at all.
  file.incomplete = true;
}

void check_frame(Listing& listing, const ReadContext& context) {
  const Json& document = listing.document;
  if (!listing.defaults && !document["defaults"].is_null()) {
    listing.is_broken = !read_defaults(document["defaults"], context, listing.file.problems);
  }
  Reading reading{context, listing.file.problems};
  const Value frame{document, reading};
  read_members(frame, Table<JobFile>{}, listing.file, {"defaults", "jobs", "$schema"});
  if (frame.has("jobs") && document["jobs"].if_array() == nullptr) {
    frame.member("jobs").wrong_type("a list", R"(write it like [{"name": "dump", ...}])");
  }
  listing.is_broken |= reading.errors > 0;
}

}  // namespace

JobFile read_job_file(std::string_view text, const std::string& file, const ReadContext& context) {
  Result<Listing> listing = read_listing(text, context, nullptr);
  // Defaults that follow the jobs apply to them all the same.
  if (listing && listing->defaults && *listing->defaults != listing->document["defaults"]) {
    listing = read_listing(text, context, &listing->document["defaults"]);
  }
  if (!listing) return unreadable_file(file, listing.error());
  if (is_one_job(listing->document)) {
    read_only_job(*listing, file, context);
  } else if (listing->document.if_array() == nullptr) {
    check_frame(*listing, context);
  }
  JobFile result = std::move(listing->file);
  if (listing->is_broken) {
    result.jobs.clear();
    result.incomplete = true;
  }
  for (Problem& problem : result.problems) problem.file = file;
  return result;
}

JobFile unreadable_file(const std::string& file, const Error& error) {
  return {.incomplete = true, .problems = {{.file = file, .message = error.message, .remedy = error.remedy}}};
}

}  // namespace schedulerd
