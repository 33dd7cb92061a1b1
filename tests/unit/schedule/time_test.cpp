#include <gmock/gmock.h>

#include "common/schedule/duration.hpp"
#include "common/schedule/exclusion.hpp"
#include "common/schedule/moment.hpp"
#include "tests/unit/schedule/shorthand.hpp"

namespace schedulerd {
namespace {

using testing::HasSubstr;

TEST(Durations, AreReadAsPeopleWriteThem) {
  for (const char* text : {"90m", "1h30m", "1.5h", " 1 hour 30 minutes ", "PT1H30M", "5400000ms"}) {
    EXPECT_EQ(*parse_duration(text), 90min) << text;
  }
}

TEST(Durations, ABareNumberIsMillisecondsOnlyWhereAllowed) {
  EXPECT_EQ(*parse_duration("5000", BareNumber::milliseconds), 5s);
  EXPECT_EQ(refusal(parse_duration("30")), "30 has no unit\n  write \"30s\", \"30m\" or \"30h\"");
}

TEST(Durations, LevelsCountFromOne) {
  const std::vector<Duration> levels{1s, 5s};
  EXPECT_EQ(*parse_duration("level:2", BareNumber::refused, levels), 5s);
  EXPECT_THAT(refusal(parse_duration("level:3", BareNumber::refused, levels)), HasSubstr(R"(to "level:2")"));
  EXPECT_THAT(refusal(parse_duration("level:0", BareNumber::refused, levels)),
              HasSubstr("not one of the delay levels"));
}

TEST(Durations, ARefusalNamesTheCause) {
  EXPECT_THAT(refusal(parse_duration("5M")), HasSubstr("minutes or months"));
  EXPECT_THAT(refusal(parse_duration("P1M")), HasSubstr("months or years"));
  EXPECT_THAT(refusal(parse_duration("-5s")), HasSubstr("negative"));
  EXPECT_THAT(refusal(parse_duration("1h30")), HasSubstr("without a unit"));
  EXPECT_THAT(refusal(parse_duration("0.1ms")), HasSubstr("finer than a millisecond"));
  EXPECT_THAT(refusal(parse_duration("99999999999999999999w")), HasSubstr("200 years"));
}

TEST(Moments, AnOffsetOverridesTheZone) {
  for (const char* text :
       {"2027-03-01T08:00:00Z", "2027-03-01t09:00+01:00", "2027-03-01 02:30:00 -0530", "2027-03-01 17:00"}) {
    EXPECT_EQ(format_utc(Moment::parse(text)->in(zone_of("Asia/Tokyo"))), "2027-03-01T08:00:00Z") << text;
  }
}

TEST(Moments, ASkippedTimeEndsItsGapAndARepeatedOneIsItsFirstPass) {
  const Zone berlin = zone_of("Europe/Berlin");
  EXPECT_EQ(Moment::parse("2027-03-28 02:30")->in(berlin), utc("2027-03-28T01:00Z"));
  EXPECT_EQ(Moment::parse("2027-10-31 02:30")->in(berlin), utc("2027-10-31T00:30Z"));
  EXPECT_EQ(Moment::parse("2027-03-28")->end_in(berlin), utc("2027-03-28T22:00Z") - 1us);
}

TEST(Moments, TheirTextKeepsTheirForm) {
  for (const char* text : {"2027-03-01", "2027-03-01 09:00:00", "2027-03-01T09:00:00.25Z"}) {
    EXPECT_EQ(Moment::parse(text)->text(), text);
  }
}

TEST(Moments, ARefusalNamesTheCause) {
  EXPECT_THAT(refusal(Moment::parse("2027-02-29")), HasSubstr("February 2027 has no day 29"));
  EXPECT_THAT(refusal(Moment::parse("2027-13-01")), HasSubstr("no month 13"));
  EXPECT_THAT(refusal(Moment::parse("2027-03-01 24:00")), HasSubstr("00:00 to 23:59:59"));
  EXPECT_THAT(refusal(Moment::parse("2027-03-01 09:00 CET")), HasSubstr(R"("CET" is not an offset)"));
  EXPECT_THAT(refusal(Moment::parse("03/01/2027")), HasSubstr("not a time"));
}

TEST(CommandLineTimes, LookBackOrAhead) {
  const Instant now = utc("2027-03-01T12:00Z");
  const auto time = [&](const char* text, Tense tense) {
    return *parse_time(text, zone_of("Europe/Berlin"), now, tense);
  };
  EXPECT_EQ(time("now", Tense::past), now);
  EXPECT_EQ(time("2h", Tense::past), now - 2h);
  EXPECT_EQ(time("2h", Tense::future), now + 2h);
  EXPECT_EQ(time("2h ago", Tense::future), now - 2h);
  EXPECT_EQ(time("02:30", Tense::past), utc("2027-03-01T01:30Z"));
  EXPECT_EQ(time("02:30", Tense::future), utc("2027-03-02T01:30Z"));
  EXPECT_EQ(time("14:00", Tense::past), utc("2027-02-28T13:00Z"));
}

std::string excluded_until(std::string_view exclusion, std::string_view time) {
  const auto end = Exclusion::parse(exclusion)->covers_until(utc(time), zone_of("Europe/Berlin"));
  return end ? format_utc(*end) : "not excluded";
}

TEST(Exclusions, DaysAreLocalAndInclusive) {
  EXPECT_EQ(excluded_until("2027-12-24/2027-12-31", "2027-12-23T22:59:59Z"), "not excluded");
  EXPECT_EQ(excluded_until("2027-12-24/2027-12-31", "2027-12-23T23:00Z"), "2027-12-31T23:00:00Z");
  EXPECT_EQ(excluded_until("2027-12-31", "2027-12-31T23:00Z"), "not excluded");
}

TEST(Exclusions, FiveFieldsCoverAMinuteAndSixASecond) {
  EXPECT_EQ(excluded_until("30 2 * * *", "2027-01-01T01:30:45Z"), "2027-01-01T01:31:00Z");
  EXPECT_EQ(excluded_until("0 30 2 * * *", "2027-01-01T01:30:00.5Z"), "2027-01-01T01:30:01Z");
  EXPECT_EQ(excluded_until("0 30 2 * * *", "2027-01-01T01:30:45Z"), "not excluded");
  EXPECT_EQ(excluded_until("* 2-4 * * *", "2027-01-01T01:30Z"), "2027-01-01T04:00:00Z");
}

TEST(Exclusions, AWindowEndsEarlyWhenTheClocksGoForward) {
  EXPECT_EQ(excluded_until("* 0-2 * * *", "2027-03-28T00:30Z"), "2027-03-28T01:00:00Z");
}

TEST(Exclusions, ARefusalNamesTheCause) {
  EXPECT_THAT(refusal(Exclusion::parse("2027-12-31/2027-12-24")), HasSubstr("ends before it begins"));
  EXPECT_THAT(refusal(Exclusion::parse("2027-12-24 09:00")), HasSubstr("not a whole day"));
  EXPECT_THAT(refusal(Exclusion::parse("* * 30 2 *")), HasSubstr("matches no date"));
}

}  // namespace
}  // namespace schedulerd
