#include <gmock/gmock.h>

#include "common/schedule/describe.hpp"
#include "common/schedule/warnings.hpp"
#include "tests/unit/schedule/shorthand.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> warnings_of(std::string_view text) {
  std::vector<std::string> texts;
  for (const Error& warning : cron_warnings(cron(text))) texts.push_back(warning.text());
  return texts;
}

TEST(CronWarnings, AnUnevenStepSuggestsFixedRate) {
  EXPECT_THAT(warnings_of("*/59 * * * * *"), ElementsAre(HasSubstr(R"("fixedRate": "59s")")));
  EXPECT_THAT(warnings_of("* * */14 * * *"), testing::Contains(HasSubstr(R"("fixedRate": "14h")")));
  EXPECT_THAT(warnings_of("*/90 * * * *"), ElementsAre(HasSubstr("does not mean every 90 minutes")));
}

TEST(CronWarnings, AForgottenZeroIsPointedOut) {
  EXPECT_THAT(warnings_of("* 3 * * *"), ElementsAre(HasSubstr("write 0 in the minute field")));
  EXPECT_THAT(warnings_of("* */5 * * * *"), ElementsAre(HasSubstr("write 0 in the second field")));
}

TEST(CronWarnings, TwoDayFieldsSayHowTheyCombine) {
  EXPECT_THAT(warnings_of("30 5 1-7 * 1"), ElementsAre(HasSubstr("the days that match either one")));
  EXPECT_THAT(warnings_of("30 5 1-7 * */7"), ElementsAre(HasSubstr("only on the days that match both")));
}

TEST(CronWarnings, UsualSchedulesHaveNone) {
  for (const char* text : {"* * * * *", "*/5 * * * *", "* 9-17 * * 1-5", "5-55/10 * * * *", "0 30 5 1-7 * MON"}) {
    EXPECT_THAT(warnings_of(text), IsEmpty()) << text;
  }
}

TEST(Describe, SaysAScheduleInPlainEnglish) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"* * * * * *", "every second"},
      {"*/5 * * * *", "every 5 minutes"},
      {"@hourly", "every hour"},
      {"0 */2 * * *", "every 2 hours"},
      {"17 * * * *", "at minute 17 of every hour"},
      {"17 */4 * * *", "at minute 17, every 4 hours"},
      {"30 * * * * *", "at second 30 of every minute"},
      {"30 2 * * *", "at 02:30 every day"},
      {"0 9,17 * * 1-5", "at 09:00 and 17:00 on Monday to Friday"},
      {"*/15 9-17 * * SAT,SUN", "every 15 minutes from 09:00 to 17:45 on Saturday and Sunday"},
      {"0 8-18 * 6-8 *", "on the hour from 08:00 to 18:00 in June to August"},
      {"0 0 12 L,15W * ?", "at 12:00 on the last day and the weekday nearest day 15 of the month"},
      {"0 0 10 ? 3 FRI#3 2030", "at 10:00 on the third Friday of March, in 2030"},
      {"30 5 1-7 * 1", "at 05:30 on days 1 to 7 of the month, and also on Monday"},
      {"0 30 5 1-7 * MON", "at 05:30 on days 1 to 7 of the month, but only on Monday"},
      {"0 0 30 2 *", "never"},
  };
  for (const auto& [text, words] : cases) EXPECT_EQ(describe(cron(text)), words);
}

TEST(Describe, PointsOutWhatAChangeOfTheClocksWillDo) {
  const Instant now = utc("2027-01-01");
  EXPECT_THAT(
      daylight_saving_notes(cron("30 2 * * *", "Europe/Berlin"), now),
      ElementsAre("on 2027-03-28 the clocks go forward from 02:00 to 03:00, so the run at 02:30 happens at 03:00",
                  "on 2027-10-31 the clocks go back from 03:00 to 02:00, so the run at 02:30 happens once, on "
                  "the first pass"));
  EXPECT_THAT(daylight_saving_notes(cron("*/20 2 * * *", "Europe/Berlin"), now),
              ElementsAre(HasSubstr("3 runs in between happen as one, at 03:00"), HasSubstr("happen twice")));
  EXPECT_THAT(daylight_saving_notes(cron("30 9 * * *", "Europe/Berlin"), now), IsEmpty());
  EXPECT_THAT(daylight_saving_notes(cron("30 * * * *", "Europe/Berlin"), now), IsEmpty());
}

}  // namespace
}  // namespace schedulerd
