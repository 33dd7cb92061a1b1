#include "common/crontab/crontab.hpp"

#include <gmock/gmock.h>

namespace schedulerd {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::StartsWith;

struct Imported {
  Json::Array jobs;
  std::vector<std::string> warnings;
  std::vector<std::string> errors;

  /// One field of each job: a string as it is, anything else as JSON.
  std::vector<std::string> each(std::string_view field) const {
    std::vector<std::string> values;
    for (const Json& job : jobs) values.push_back(job[field].if_string() ? *job[field].if_string() : job[field].dump());
    return values;
  }
};

Imported imported(std::string text, const CrontabOptions& options = {}) {
  const std::vector<CrontabFile> files{{"tab", std::move(text)}};
  const CrontabImport result = import_crontabs(files, options);
  Imported sorted{result.job_file["jobs"].items()};
  for (const auto& [severity, error] : result.problems) {
    (severity == CrontabProblem::Severity::error ? sorted.errors : sorted.warnings).push_back(error.text());
  }
  return sorted;
}

TEST(Crontab, ALineKeepsCronsShellPathOverlapAndMail) {
  const Imported result = imported("17 *\t* * *\troot  cd / && run-parts /etc/cron.hourly\n", {.system = true});
  EXPECT_THAT(result.each("cron"), ElementsAre("17 * * * *"));
  EXPECT_THAT(result.each("user"), ElementsAre("root"));
  EXPECT_THAT(result.each("command"), ElementsAre("cd / && run-parts /etc/cron.hourly"));
  EXPECT_THAT(result.each("shell"), ElementsAre(R"(["/bin/sh","-c"])"));
  EXPECT_THAT(result.each("environment"), ElementsAre(R"({"PATH":"/usr/bin:/bin","SHELL":"/bin/sh"})"));
  EXPECT_THAT(result.each("overlap"), ElementsAre("allow"));
  EXPECT_THAT(result.each("onOutput"), ElementsAre(R"({"mail":"root"})"));
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST(Crontab, VariablesHoldFromTheirLineOn) {
  const Imported result = imported(
      "@daily a\nSHELL = /bin/bash\nHOME=/srv\nCRON_TZ=asia/tokyo\nRANDOM_DELAY=5\nNOTE=' $x # '\n@reboot b\n");
  EXPECT_THAT(result.each("shell"), ElementsAre(R"(["/bin/sh","-c"])", R"(["/bin/bash","-c"])"));
  EXPECT_THAT(result.each("workingDirectory"), ElementsAre("null", "/srv"));
  EXPECT_THAT(result.each("zone"), ElementsAre("null", "Asia/Tokyo"));
  EXPECT_THAT(result.each("jitter"), ElementsAre("null", "5m"));
  EXPECT_THAT(result.each("onBoot"), ElementsAre("null", "true"));
  EXPECT_EQ(result.jobs.at(1)["environment"]["NOTE"].text(), " $x # ");
}

TEST(Crontab, VariablesDoNotReachTheNextFile) {
  const std::vector<CrontabFile> files{{"a", "X=1\n@daily a"}, {"b", "@daily b"}};
  EXPECT_TRUE(import_crontabs(files, {}).job_file["jobs"].items().at(1)["environment"]["X"].is_null());
}

TEST(Crontab, MailGoesWhereMailtoSays) {
  const Imported result = imported("MAILTO=a@x.test, b\n@daily a\n@daily -n b\nMAILTO=\"\"\n@daily c", {.user = "ann"});
  EXPECT_THAT(result.each("onOutput"), ElementsAre(R"({"mail":["a@x.test","b"]})", "null", "null"));
  EXPECT_THAT(result.each("onFailure"), ElementsAre("null", R"({"mail":["a@x.test","b"]})", "null"));
}

TEST(Crontab, AnEscapedPercentIsKeptAndABareOneStartsTheInput) {
  const Imported result = imported("@daily date \"+\\%H:\\%M\" \\! x\n@daily mail ann%Hello,%%100\\% done");
  EXPECT_THAT(result.each("command"), ElementsAre(R"(date "+%H:%M" \! x)", "mail ann"));
  EXPECT_THAT(result.each("stdin"), ElementsAre("null", "Hello,\n\n100% done\n"));
  EXPECT_THAT(result.warnings, ElementsAre(StartsWith("tab: line 2: a bare %")));
}

TEST(Crontab, TheCommentAboveALineDescribesIt) {
  const Imported result = imported(
      "# A header\n\n@daily a\n# Old news\n#\n# Back up\n#  the disk\n# ----\n@daily b\n"
      "# Retired\n#0 3 * * * old\n@daily c\n# m h  dom mon dow   command\n@daily d\n");
  EXPECT_THAT(result.each("description"), ElementsAre("null", "Back up the disk", "null", "null"));
}

TEST(Crontab, NamesSayWhatRunsAndAreUnique) {
  const Imported result = imported(
      "@daily test -x /opt/backup.sh && nice -n 19 /opt/backup.sh --all >/dev/null 2>&1\n"
      "@daily cd /srv; A=1 flock -n /run/x.lock python3 备份.py\n@daily [ -d x ]\n@daily same\n@daily same\n");
  EXPECT_THAT(result.each("name"),
              ElementsAre(MatchesRegex("backup-[0-9a-f]{4}"), StartsWith("备份-"), StartsWith("cron-"),
                          StartsWith("same-"), MatchesRegex("same-[0-9a-f]{4}-2")));
}

TEST(Crontab, ANameDoesNotDependOnTheOtherLines) {
  EXPECT_EQ(imported("@daily x 1\n@daily x 2").each("name").at(1), imported("@daily x 2").each("name").at(0));
}

TEST(Crontab, HowAFileWasSavedChangesNothing) {
  EXPECT_EQ(imported("\xEF\xBB\xBF# Note\r\n\t0\t3  * * *\tjob\r\nA=b\r\n@daily other").jobs,
            imported("# Note\n0 3 * * * job\nA=b\n@daily other\n").jobs);
}

TEST(Crontab, ALineThatCannotBeCarriedOverIsReportedByNumber) {
  const Imported result = imported("61 * * * * a\n@daily good\n0 3 * * *\n@daily caf\xE9\nCRON_TZ=Mars\n@daily b\n");
  EXPECT_THAT(result.each("command"), ElementsAre("good"));
  EXPECT_THAT(result.errors,
              ElementsAre(StartsWith("tab: line 1: minute"), AllOf(HasSubstr("line 3"), HasSubstr("no command")),
                          HasSubstr("line 4: the line is not UTF-8"), HasSubstr("line 6: CRON_TZ: unknown zone")));
}

TEST(Crontab, AJobIsLeftOutWhileAVariableCannotBeHonoured) {
  const Imported result = imported("HOME=~\n@daily a\nHOME=/\nMAILTO=-x\n@daily b\nMAILTO=\n@daily c\n");
  EXPECT_THAT(result.each("command"), ElementsAre("c"));
  EXPECT_THAT(result.errors, ElementsAre(HasSubstr("line 2: HOME"), HasSubstr("line 5: cannot mail")));
}

TEST(Crontab, WhatMaySurpriseGetsAWarning) {
  const Imported result = imported("0 0 30 2 * a\n0 22-2 * * * b\n0 0 1 * 1 c\n@daily root d\nMAILFROM=x\n");
  EXPECT_THAT(result.each("cron"), ElementsAre("-", "0 22-2 * * *", "0 0 1 * 1", "@daily"));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("only runs by hand"), HasSubstr("wraps"), HasSubstr("either one"),
                                           HasSubstr("--system"), HasSubstr("MAILFROM")));
}

TEST(Crontab, AFileOfAnotherKindIsGivenUpOn) {
  std::string prose;
  for (int line = 0; line < 5000; ++line) prose += "not a crontab\n";
  EXPECT_THAT(imported(prose).errors.back(), HasSubstr("line 1001: too many errors"));
}

}  // namespace
}  // namespace schedulerd
