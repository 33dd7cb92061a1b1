#pragma once

#include <gmock/gmock.h>

#include <string>

#include "common/job/fields.hpp"
#include "common/job/read.hpp"

namespace schedulerd {

/// A job named "j" that runs `true` each hour, with these fields in place of its own.
inline Json job_with(const std::string& fields) {
  Json object = *parse_json("{" + fields + "}");
  const auto lacks = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::none_of(object.members(), [&](auto& member) { return std::ranges::count(keys, member.first); });
  };
  if (lacks({"name"})) object.add("name", "j");
  if (lacks({"command", "http"})) object.add("command", "true");
  if (lacks({"cron", "fixedRate", "fixedRateString", "fixedDelay", "at", "onBoot", "after", "triggers"})) {
    object.add("cron", "@hourly");
  }
  return object;
}

/// With the pool "db", the calendar "holidays", the variable NIGHT, and WHERE in the environment.
inline ReadContext usual_context() {
  const auto vocabulary = std::make_shared<Vocabulary>();
  vocabulary->pools["db"] = {};
  vocabulary->calendars["holidays"] = {*Exclusion::parse("2027-12-25")};
  vocabulary->variables["NIGHT"] = "30 2 * * *";
  return {.vocabulary = vocabulary, .environment = [](const std::string& name) -> std::optional<std::string> {
            if (name == "WHERE" || name == "NIGHT") return "Asia/Tokyo";
            return std::nullopt;
          }};
}

inline ReadContext under(const std::string& defaults, ReadContext context = usual_context()) {
  Problems problems;
  context.defaults = read_defaults(*parse_json("{" + defaults + "}"), context, problems);
  EXPECT_THAT(problems, testing::IsEmpty());
  return context;
}

inline Job job_of(const std::string& fields, const ReadContext& context = usual_context()) {
  Result<Job> job = read_job(job_with(fields), context);
  if (!job) throw std::invalid_argument{job.error().text()};
  return *std::move(job);
}

/// Every problem, as "field: message / remedy" a line.
inline std::string complaints(const std::string& fields, const ReadContext& context = usual_context()) {
  Problems problems;
  const Job job = read_job(job_with(fields), context, problems);
  EXPECT_EQ(!job, has_errors(problems));
  std::string text;
  for (const Problem& problem : problems) {
    text += text.empty() ? "" : "\n";
    text += (problem.is_error() ? "" : "warning: ") + problem.field + ": " + problem.message + " / " + problem.remedy;
  }
  return text;
}

}  // namespace schedulerd
