#include "common/config/job_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/config/limits.hpp"
#include "common/job/table.hpp"

namespace schedulerd {
namespace {

class JobFileReader {
 public:
  JobFileReader(const std::string& file, ReadContext context) : file_(file), outer_(std::move(context)) {}

  JobFile read(std::string_view text) {
    Result<Json> document = pass(text, nullptr);
    // Defaults that follow the jobs apply to them all the same.
    if (document && items_ > 0 && (*document)["defaults"] != defaults_) document = pass(text, &(*document)["defaults"]);
    if (!document) return unreadable_file(file_, excess_.value_or(document.error()));
    if (is_one_job(*document)) {
      outer_.default_name = file_ == "-" ? "" : std::filesystem::path{file_}.stem().string();
      adopt_defaults({});
      take_job(*document, false);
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
  static bool is_one_job(const Json& document) {
    const auto is_frame_key = [](const Json::Member& member) {
      return member.first == "jobs" || member.first == "defaults";
    };
    const auto is_schema = [](const Json::Member& member) { return member.first == "$schema"; };
    return std::ranges::none_of(document.members(), is_frame_key) &&
           !std::ranges::all_of(document.members(), is_schema);
  }

  Result<Json> pass(std::string_view text, const Json* defaults) {
    result_ = {};
    items_ = errors_ = warnings_ = 0;
    whole_file_broken_ = false;
    const auto take = [&](Json& item, const Json& document) {
      if (items_++ == 0) adopt_defaults(defaults != nullptr ? *defaults : document["defaults"]);
      take_job(item, true);
      if (items_ > max_jobs) excess_ = Error{fmt::format("it has more than {} jobs", max_jobs)};
      if (errors_ > max_errors_per_file)
        excess_ =
            Error{fmt::format("it has more than {} errors", max_errors_per_file), result_.problems.front().text()};
      return !excess_;
    };
    return parse_json(text, {"jobs", take});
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
    if (Job job = read_job(object, context_, problems)) {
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
