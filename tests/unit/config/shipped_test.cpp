#include <gmock/gmock.h>

#include <fstream>
#include <regex>

#include "common/base/file.hpp"
#include "common/config/check.hpp"
#include "common/config/limits.hpp"
#include "common/config/settings.hpp"
#include "common/job/fields.hpp"

namespace schedulerd {
namespace {

std::string shipped(const std::string& path) { return *read_file(SOURCE_DIR "/" + path, max_settings_bytes); }

void expect_current(const std::string& path, const Json& schema) {
  const std::string text = schema.pretty() + "\n";
  if (process_environment("UPDATE_SCHEMAS")) std::ofstream{SOURCE_DIR "/" + path} << text;
  EXPECT_TRUE(shipped(path) == text) << path << " is stale; run this test with UPDATE_SCHEMAS=1";
}

TEST(Shipped, SchemasAreThoseOfTheTablesOfFields) {
  expect_current("config/jobs.schema.json", job_file_schema());
  expect_current("config/settings.schema.json", settings_schema());
}

TEST(Shipped, SettingsAreTheDefaultsAndTheirCommentsAreValid) {
  const std::string text = shipped("config/schedulerd.json");
  Problems problems;
  const Settings plain = read_settings(text, "", {}, problems);
  EXPECT_EQ(plain.history, HistorySettings{});
  EXPECT_EQ(plain.access, AccessSettings{});

  const Settings full = read_settings(std::regex_replace(text, std::regex{R"(  // ")"}, R"(  ")"), "", {}, problems);
  EXPECT_THAT(problems, testing::IsEmpty());
  EXPECT_TRUE(full.vocabulary->pools.contains("db"));
  EXPECT_EQ(full.vocabulary->delay_levels, standard_delay_levels());
}

TEST(Shipped, TheDemoLoadsWithoutAWarning) {
  const Checked checked = check_config({}, SOURCE_DIR "/config/demo", {});
  EXPECT_THAT(checked.problems, testing::IsEmpty());
  EXPECT_EQ(checked.jobs.size(), 5);
}

TEST(Shipped, TheManualNamesEveryField) {
  const std::string manual = shipped("docs/jobs.md");
  const Json schema = settings_schema();
  for (const Json* object : {&schema["definitions"]["job"], &schema["anyOf"].items().at(0)}) {
    for (const auto& [key, _] : (*object)["properties"].members()) {
      EXPECT_TRUE(manual.find("`" + key + "`") != std::string::npos) << key;
    }
  }
}

}  // namespace
}  // namespace schedulerd
