#include "common/config/job_file.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "common/config/settings.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

JobFile file_of(std::string_view text) { return read_job_file(text, "dump.json", {}); }

Words texts_of(const Problems& problems) {
  Words texts;
  for (const Problem& problem : problems) texts.push_back(problem.text());
  return texts;
}

/// The one reason why none of the file's jobs can be told.
std::string refusal_of(std::string_view text) {
  const JobFile file = file_of(text);
  EXPECT_TRUE(file.incomplete && file.jobs.empty() && file.problems.size() == 1) << text.substr(0, 100);
  return file.problems.at(0).text();
}

std::string repeated(std::string_view item, std::size_t times) {
  std::string list{item};
  while (--times > 0) list.append(",").append(item);
  return list;
}

TEST(JobFiles, EveryShapeAndWayOfSavingGivesTheSameJob) {
  const Job job = file_of(R"({"name": "dump", "cron": "@daily", "command": "x"})").jobs.at(0);
  for (const char* text :
       {R"({"cron": "@daily", "command": "x", "$schema": "s", "defaults": null})",
        R"([{"name": "dump", "cron": "@daily", "command": "x"}])",
        R"({"defaults": {"cron": "@daily"}, "jobs": [{"name": "dump", "command": "x"}]})",
        R"({"jobs": [{"name": "dump", "command": "x"}], "defaults": {"cron": "@daily"}})",
        "\xef\xbb\xbf// caf\xe9\r\n{\r\n\t\"cron\": \"@daily\", /* x */ \"command\": \"x\"}// end"}) {
    const JobFile file = file_of(text);
    EXPECT_THAT(file.jobs, ElementsAre(job)) << text;
    EXPECT_THAT(texts_of(file.problems), IsEmpty());
  }
}

TEST(JobFiles, MayHoldNoJobs) {
  for (const char* text : {"[]", "{}", R"({"jobs": []})", R"({"jobs": null, "defaults": {"nice": 1}})"}) {
    const JobFile file = file_of(text);
    EXPECT_TRUE(file.jobs.empty() && file.problems.empty() && !file.incomplete) << text;
  }
}

TEST(JobFiles, OneBadJobLeavesTheOthers) {
  const JobFile file = file_of(R"({"defaults": {"cron": "@daily", "command": "x"},
                                   "jobs": [{"name": "a", "nice": 99}, {"name": "b"}, {}]})");
  EXPECT_EQ(file.jobs.at(0).name(), "b");
  EXPECT_THAT(file.broken_jobs, ElementsAre("a"));
  EXPECT_THAT(texts_of(file.problems),
              ElementsAre("dump.json: job \"a\": nice: 99 is out of range\n  write a whole number from -20 to 19",
                          "dump.json: jobs[2].name: the job has no name\n  add \"name\""));
}

TEST(JobFiles, ALargeFileKeepsItsOrderAndThePlaceOfAnError) {
  std::string text = R"({"defaults": {"cron": "@daily", "command": "x"}, "jobs": [)";
  for (int number = 0; number < 30'000; ++number) text += fmt::format(R"({{"name": "job{:05}"}},)", number);
  const JobFile file = file_of(text + "{}]}");
  EXPECT_EQ(file.jobs.size(), 30'000);
  EXPECT_TRUE(std::ranges::is_sorted(file.jobs, {}, &Job::name));
  EXPECT_EQ(file.problems.at(0).field, "jobs[30000].name");
  EXPECT_THAT(refusal_of(text), testing::HasSubstr("the text ends too early"));
}

TEST(JobFiles, ALargeFileTellsEachProblemOnceAndInOrder) {
  std::string text = R"({"defaults": {"cron": "@daily", "command": "x", "nice": 99}, "jobs": [{"name": "first"})";
  for (int number = 0; number < 20'000; ++number) {
    text += fmt::format(R"(, {{"name": "job{:05}", "umask": {}}})", number, number % 100 == 0 ? 9 : 7);
  }
  const JobFile file = file_of(text + "]}");
  EXPECT_EQ(std::ranges::count(file.problems, "defaults.nice", &Problem::field), 1);
  EXPECT_EQ(file.problems.at(0).field, "defaults.nice");
  EXPECT_TRUE(std::ranges::is_sorted(file.problems, {}, &Problem::job));
  EXPECT_THAT(file.jobs, testing::IsEmpty());
}

TEST(JobFiles, ALargeFileIsRefusedForItsFirstFault) {
  const std::string jobs = repeated(R"({"name": "a", "cron": "@daily", "command": "x"})", 5000);
  const std::string deep = std::string(40, '[') + std::string(40, ']');
  EXPECT_EQ(refusal_of("[" + jobs + "," + deep + "," + jobs + ",]"), "dump.json: nested more than 32 deep");
}

TEST(JobFiles, AMistakeAroundTheJobsRefusesThemAll) {
  const std::string jobs = R"([{"name": "a", "cron": "@daily", "command": "x"}])";
  EXPECT_EQ(refusal_of(R"({"Job": )" + jobs + "}"), "dump.json: Job: unknown key\n  did you mean \"jobs\"?");
  EXPECT_EQ(refusal_of(R"({"default": {"user": "u"}, "jobs": )" + jobs + "}"),
            "dump.json: default: unknown key\n  did you mean \"defaults\"?");
  EXPECT_EQ(refusal_of(R"({"defaults": {"usr": "u"}, "jobs": )" + jobs + "}"),
            "dump.json: defaults.usr: unknown key\n  did you mean \"user\"?");
  EXPECT_TRUE(file_of(R"({"tasks": )" + jobs + "}").incomplete);
}

TEST(JobFiles, NoBeginningOfAFileIsTakenForTheWhole) {
  const std::string_view text =
      R"(/* é */ {"jobs": [{"name": "é", "fixedRate": 5000, "enabled": true, "command": "\n"}]})";
  for (std::size_t length = 0; length < text.size(); ++length) {
    EXPECT_THAT(refusal_of(text.substr(0, length)), testing::EndsWith("is it only half written?")) << length;
  }
}

TEST(JobFiles, SyntaxErrorsNameTheirCause) {
  using namespace std::string_view_literals;
  const std::vector<std::pair<std::string_view, std::string>> cases{
      {"// none\n", "the text is empty, or only comments\n  if that is meant, write {}; is it only half written?"},
      {"\xff\xfe[\0]\0"sv, "line 1, column 1: the text is UTF-16\n  save it as UTF-8"},
      {"[\0]\0"sv, "line 1, column 2: the text is UTF-16\n  save it as UTF-8"},
      {"\0\0\0\0"sv, "line 1, column 1: the text holds a zero byte\n  is the file damaged?"},
      {"{\"a\": 1,\r\n}", "line 2, column 1: trailing comma before '}'\n  remove the comma"},
      {"{\u00a0}", "line 1, column 2: a no-break space\n  type a plain space instead"},
      {"\"unexpected '}'; expected string\n",
       "line 1, column 33: the line ends inside a string\n  close the quote; write a line break as \\n"},
      {"{}\n{}", "line 2, column 1: more text follows the end\n  put several values in one list"},
      {R"({"umask": 027})", "line 1, column 13: a number cannot start with 0\n  put it in double quotes"},
      {"[\"a\n]", "line 1, column 4: the line ends inside a string\n  close the quote; write a line break as \\n"},
  };
  for (const auto& [text, message] : cases) EXPECT_EQ(refusal_of(text), "dump.json: " + message);
}

TEST(JobFiles, OneJobIsBoundedButNotTheirSum) {
  const std::string too_much =
      "dump.json: one entry has more than 250000 values or 16 MiB of text\n  move the bulk of it to another file";
  const std::string values = "[" + repeated("0", max_item_values / 2) + "]";
  EXPECT_EQ(refusal_of("[[" + repeated(values, 2) + "]]"), too_much);
  EXPECT_EQ(refusal_of(R"({"a": )" + values + R"(, "jobs": [1], "b": )" + values + "}"), too_much);
  EXPECT_EQ(file_of("[" + repeated(values, 3) + "]").problems.size(), 3);
}

TEST(JobFiles, DefaultsCannotBlowUpASmallFile) {
  const std::string text = R"({"defaults": {"cron": "@daily", "command": ")" + std::string(60'000, 'x') +
                           R"("}, "jobs": [)" + repeated(R"({"name": "a"})", 1000) + "]}";
  EXPECT_THAT(
      texts_of(read_job_file(text, "", {.owner = "alice"}).problems),
      ElementsAre("with the defaults and calendars written out in each job, it is over 16 MiB\n  shorten them"));
}

TEST(JobFiles, DefaultsCountForMoreInJobsThatCannotShareThem) {
  const auto problems_with = [](std::string_view field) {
    std::string text = R"({"defaults": {"cron": "@daily", "command": "x", "wrapper": [)" + repeated(R"("a")", 1000);
    text += R"(]}, "jobs": [{"name": "a"})";
    for (int job = 0; job < 500; ++job) text += fmt::format(R"(, {{"name": "a", "{}": "{}"}})", field, job);
    return read_job_file(text + "]}", "", {.owner = "alice"}).problems.size();
  };
  EXPECT_EQ(problems_with("description"), 0);
  EXPECT_EQ(problems_with("stdin"), 1);
}

TEST(SettingsFile, GivesItsNamesToItsDefaultsInAnyOrder) {
  Problems problems;
  const Settings settings = read_settings(
      R"({"defaults": {"pool": "db", "exclude": "off", "timeout": "level:2"}, "calendars": {"off": "${DAY}"},
          "variables": {"DAY": "2027-05-01"}, "pools": {"db": {"limit": 2}}, "delayLevels": ["1m", "7m"],
          "history": {"outputPerRun": "2KiB"}, "metrics": {"listen": ":9469"}})",
      "", {}, problems);
  ASSERT_THAT(texts_of(problems), IsEmpty());
  const Job job = read_job_file(R"({"cron": "@daily", "command": "x"})", "a.json", settings.context_for("")).jobs.at(0);
  EXPECT_EQ(job.profile().process.timeout, 7min);
  EXPECT_EQ(job.triggers()[0].exclude.at(0).text(), "2027-05-01");
  EXPECT_EQ(settings.pools(), (PoolSizes{{"db", {2, 100'000}}, {"submit", {64, 100'000}}}));
  EXPECT_EQ(settings.history, HistorySettings{.output_per_run = 2048});
  EXPECT_EQ(settings.metrics.listen, (ListenAddress{"127.0.0.1", 9469}));
}

TEST(SettingsFile, ReportsEveryError) {
  Problems problems;
  read_settings(R"({"pool": {}, "history": {"keep": 30}, "pools": {"db": {"limit": 0}}, "cluster": {}})", "s", {},
                problems);
  EXPECT_THAT(texts_of(problems),
              ElementsAre("s: pool: unknown key\n  did you mean \"pools\"?",
                          "s: history.keep: 30 has no unit\n  write \"30s\", \"30m\" or \"30h\"",
                          "s: pools.db.limit: 0 is out of range\n  write a whole number from 1 to 1000000000",
                          "s: cluster: it has no \"postgres\"\n  add one, like \"host=db dbname=schedulerd\""));
}

}  // namespace
}  // namespace schedulerd
