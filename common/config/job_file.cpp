#include "common/config/job_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/config/conveyor.hpp"
#include "common/config/limits.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t values_in_a_batch = 4000;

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

class JobFileReader {
 public:
  JobFileReader(const std::string& file, ReadContext context) : file_(file), outer_(std::move(context)) {}

  JobFile read(std::string_view text) {
    Result<Json> document = pass(text, nullptr);
    // Defaults that follow the jobs apply to them all the same.
    if (document && items_ > 0 && (*document)["defaults"] != defaults_) document = pass(text, &(*document)["defaults"]);
    if (!document) return unreadable_file(file_, document.error());
    if (is_one_job(*document)) {
      outer_.default_name = file_ == "-" ? "" : std::filesystem::path{file_}.stem().string();
      adopt_defaults({});
      take_job(*document, false);
      // It may not have been meant as one job at all.
      result_.incomplete = result_.jobs.empty();
    } else if (document->if_array() == nullptr) {
      check_frame(*document);
    }
    if (whole_file_broken_) {
      result_.jobs.clear();
      result_.incomplete = true;
    }
    for (Problem& problem : result_.problems) problem.file = file_;
    return std::move(result_);
  }

 private:
  Result<Json> pass(std::string_view text, const Json* defaults) {
    result_ = {};
    items_ = errors_ = warnings_ = inherited_bytes_ = 0;
    whole_file_broken_ = false;
    // In a large file, a second thread reads one batch of jobs while this one parses the next.
    Json::Array batch;
    std::size_t values = 0;
    Conveyor conveyor{std::bind_front(&JobFileReader::take_jobs, this)};
    bool is_first = true;
    const auto take = [&](Json& item, const Json& document) {
      if (std::exchange(is_first, false)) adopt_defaults(defaults != nullptr ? *defaults : document["defaults"]);
      values += count_values(batch.emplace_back(std::move(item)));
      if (values < values_in_a_batch) return true;
      values = 0;
      return conveyor.send(std::exchange(batch, {}));
    };
    Result<Json> document = parse_json(text, {.key = "jobs", .take = take, .bounded = true});
    conveyor.finish(batch);
    return excess_ ? *excess_ : std::move(document);
  }

  bool take_jobs(const Json::Array& items) {
    for (auto item = items.begin(); item != items.end() && !excess_; ++item) {
      ++items_;
      take_job(*item, true);
      excess_ = excess();
    }
    return !excess_;
  }

  std::optional<Error> excess() const {
    if (items_ > max_jobs) return Error{fmt::format("it has more than {} jobs", max_jobs), "split it"};
    if (errors_ > max_errors_per_file) {
      return Error{fmt::format("it has more than {} errors", max_errors_per_file),
                   "the first is: " + std::ranges::find_if(result_.problems, &Problem::is_error)->text()};
    }
    const std::size_t most = outer_.owner.empty() ? max_inherited_bytes : max_user_inherited_bytes;
    if (inherited_bytes_ <= most) return std::nullopt;
    return Error{fmt::format("with the defaults and calendars written out in each job, it is over {} MiB", most >> 20),
                 "shorten them"};
  }

  void adopt_defaults(const Json& defaults) {
    defaults_ = defaults;
    context_ = outer_;
    if (defaults.is_null()) return;
    auto read = read_defaults(defaults, outer_, result_.problems);
    whole_file_broken_ |= !read;
    if (read) context_.defaults = std::move(read);
  }

  void take_job(const Json& object, bool in_list) {
    Problems& problems = result_.problems;
    const std::size_t first = problems.size();
    const Defaults& defaults = or_none(context_.defaults.get());
    inherited_bytes_ += defaults.bytes;
    if (Job job = read_job(object, context_, problems)) {
      inherited_bytes_ += bytes_taken_on(job, result_.jobs.empty() ? Job{} : result_.jobs.back(), defaults);
      result_.jobs.push_back(std::move(job));
      warnings_ += problems.size() - first;
      if (warnings_ > max_warnings + 1) problems.resize(std::max(first, std::min(problems.size(), max_warnings + 1)));
      return;
    }
    errors_ += problems.size() - first;
    if (!problems.back().job.empty()) return result_.broken_jobs.push_back(problems.back().job);
    result_.incomplete = true;
    for (Problem& problem : std::span{problems}.subspan(in_list ? first : problems.size())) {
      problem.field = fmt::format("jobs[{}]{}{}", items_ - 1, problem.field.empty() ? "" : ".", problem.field);
    }
  }

  void check_frame(const Json& document) {
    if (items_ == 0) adopt_defaults(document["defaults"]);
    Reading reading{outer_, result_.problems};
    const Value frame{document, reading};
    read_members(frame, Table<JobFile>{}, result_, {"defaults", "jobs", "$schema"});
    if (frame.has("jobs") && document["jobs"].if_array() == nullptr) {
      frame.member("jobs").wrong_type("a list", R"(write it like [{"name": "dump", ...}])");
    }
    whole_file_broken_ |= reading.errors > 0;
  }

  const std::string& file_;
  ReadContext outer_;
  ReadContext context_;
  Json defaults_;
  JobFile result_;
  std::size_t items_ = 0;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
  std::size_t inherited_bytes_ = 0;
  bool whole_file_broken_ = false;
  std::optional<Error> excess_;
};

}  // namespace

JobFile read_job_file(std::string_view text, const std::string& file, ReadContext context) {
  return JobFileReader{file, std::move(context)}.read(text);
}

JobFile unreadable_file(const std::string& file, const Error& error) {
  return {.incomplete = true, .problems = {{.file = file, .message = error.message, .remedy = error.remedy}}};
}

}  // namespace schedulerd
