#include "common/schedule/zone.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "common/schedule/zone_source.hpp"
#include "tests/unit/schedule/shorthand.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Zones, AreFoundInAnyLetterCase) {
  EXPECT_EQ(zone_of("america/new_YORK").name(), "America/New_York");
  EXPECT_EQ(zone_of("utc"), zone_of("UTC"));
  EXPECT_EQ(zone_of("Europe/Berlin").format(utc("2027-03-01T08:00Z")), "2027-03-01 09:00:00 CET");
}

TEST(Zones, AMistakeGetsASuggestion) {
  EXPECT_THAT(refusal(Zone::named("Europe/Berlinn")), HasSubstr(R"(did you mean "Europe/Berlin"?)"));
  EXPECT_THAT(refusal(Zone::named("new york")), HasSubstr(R"(did you mean "America/New_York"?)"));
  EXPECT_THAT(refusal(Zone::named("PST")), HasSubstr("write an IANA name"));
}

TEST(Zones, OnlyNamesAreTaken) {
  for (const char* name : {"", "Europe", "/etc/localtime", "Europe/../UTC", "localtime", "right/UTC", "zone.tab"}) {
    EXPECT_THAT(refusal(Zone::named(name)), HasSubstr("unknown zone")) << name;
  }
}

/// A host whose zone is a link in a scratch folder, which also stands in for tzdata.
class ChangingZones : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "zones-XXXXXX";
    folder_ = ::mkdtemp(pattern.data());
  }

  void TearDown() override {
    ::unsetenv("TZ");
    ::setenv("TZDIR", tzdata_.c_str(), 1);
    refresh_zones();
    std::filesystem::remove_all(folder_);
  }

  void move_host_to(std::string_view zone) {
    std::filesystem::remove(file("localtime"));
    std::filesystem::create_symlink(tzdata_ / zone, file("localtime"));
    ::setenv("TZ", (":" + file("localtime")).c_str(), 1);
  }

  void install(std::string_view name, std::string_view rules_of) {
    std::filesystem::copy_file(tzdata_ / rules_of, file(name), std::filesystem::copy_options::overwrite_existing);
    ::setenv("TZDIR", folder_.c_str(), 1);
  }

  std::string file(std::string_view name) const { return folder_ / name; }

 private:
  std::filesystem::path tzdata_ = zone_directory();
  std::filesystem::path folder_;
};

TEST_F(ChangingZones, AScheduleWithoutAZoneFollowsTheHost) {
  move_host_to("Etc/UTC");
  refresh_zones();
  const CronSchedule daily = *CronSchedule::parse("0 9 * * *", std::nullopt, Zone{});
  EXPECT_THAT(due_times(daily, "2027-01-10T06:00Z", 1), ElementsAre("2027-01-10T09:00:00Z"));
  EXPECT_FALSE(refresh_zones());

  move_host_to("Europe/Paris");
  EXPECT_TRUE(refresh_zones());
  EXPECT_EQ(Zone{}.name(), "Europe/Paris");
  EXPECT_THAT(due_times(daily, "2027-01-10T06:00Z", 2), ElementsAre("2027-01-10T08:00:00Z", "2027-01-11T08:00:00Z"));
  EXPECT_THAT(zone_files(), testing::Contains(file("localtime")));
}

TEST_F(ChangingZones, AScheduleInUtcIgnoresTheHostsRepeatedHour) {
  move_host_to("Europe/London");
  refresh_zones();
  for (const char* text : {"59 0 * * *", "0 1 * * *", "30 1 * * *", "0 2 * * *"}) {
    EXPECT_EQ(cron(text).count_between(utc("2022-10-30"), utc("2022-10-31")), 1) << text;
  }
}

TEST_F(ChangingZones, NewRulesReachAZoneInUseButAHalfWrittenFileDoesNot) {
  install("Atlantis", "Asia/Tokyo");
  const Zone atlantis = zone_of("atlantis");
  const Instant now = utc("2027-01-10");
  EXPECT_EQ(atlantis.offset_at(now), 9h);

  std::ofstream{file("Atlantis")} << "TZif";
  refresh_zones();
  EXPECT_EQ(atlantis.offset_at(now), 9h);

  install("Atlantis", "Asia/Kolkata");
  EXPECT_TRUE(refresh_zones());
  EXPECT_EQ(atlantis.offset_at(now), 5h + 30min);
}

TEST_F(ChangingZones, TzMayHoldTheRuleItself) {
  ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  refresh_zones();
  const CronSchedule daily = *CronSchedule::parse("30 2 * * *", std::nullopt, Zone{});
  EXPECT_THAT(due_times(daily, "2027-03-27", 2), ElementsAre("2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z"));
}

}  // namespace
}  // namespace schedulerd
