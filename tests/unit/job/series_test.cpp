#include "common/job/series.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

namespace schedulerd {
namespace {

/// The texts that each key may have, of which some are wrong. An empty one leaves the key out.
const std::vector<std::pair<std::string, Words>> choices{
    {"name", {R"("a")", R"("b")", R"("c d")", R"("7")", "null", "", "5"}},
    {"description", {"", R"("one")", R"("two")", "null", "[]", R"({"base64": "/w=="})"}},
    {"cron",
     {R"("0 3 * * *")", R"(" 5 4 * * 1 ")", R"("*/7 * * * *")", R"("0 0 30 2 *")", R"("-")", R"("@reboot")",
      R"("${WHEN}")", R"("")", "null", "", "5"}},
    {"command",
     {R"(["x", "1"])", R"(["x", "2", "3"])", R"("x")", R"("y")", "[]", R"([""])", R"("")", "null", "", "5",
      R"({"base64": "/w=="})"}},
    {"shell", {"", R"(["/bin/sh", "-c"])"}},
    {"fixedRate", {"", "", R"("1h")"}},
    {"zone", {"", R"("UTC")", R"("Asia/Tokyo")"}},
    {"http", {"", "", R"("http://localhost/")"}},
    {"triggers", {"", "", "", R"([{"cron": "@daily"}, {"onBoot": true}])", "[]"}},
};

/// Mostly the first choice of each key, and mostly one change from the job before.
std::string next_job(std::vector<std::size_t>& chosen, std::mt19937& random) {
  if (random() % 8 == 0) std::ranges::fill(chosen, 0);
  if (const std::size_t key = random() % (2 * choices.size()); key < choices.size()) {
    chosen[key] = random() % choices[key].second.size();
  }
  std::string members;
  for (std::size_t key = 0; key < choices.size(); ++key) {
    const std::string& value = choices[key].second[chosen[key]];
    if (!value.empty()) members += fmt::format(R"({}"{}": {})", members.empty() ? "" : ", ", choices[key].first, value);
  }
  return "{" + members + "}";
}

TEST(JobSeries, ReadsEachJobAsIfItStoodAlone) {
  std::mt19937 random{1};
  for (const char* defaults : {"{}", R"({"cron": "@hourly", "command": "z", "description": "usual"})"}) {
    for (const char* owner : {"", "alice"}) {
      ReadContext context{.environment = [](const std::string&) { return "1 2 * * *"; }, .owner = owner};
      Problems none;
      context.defaults = read_defaults(*parse_json(defaults), context, none);
      JobSeries series;
      std::vector<std::size_t> chosen(choices.size());
      for (int step = 0; step < 5000; ++step) {
        const Json object = *parse_json(next_job(chosen, random));
        Problems alone;
        Problems in_series;
        const Job expected = read_job(object, context, alone);
        ASSERT_TRUE(series.read(object, context, in_series) == expected) << object.dump();
        ASSERT_TRUE(in_series == alone) << object.dump();
      }
    }
  }
}

}  // namespace
}  // namespace schedulerd
