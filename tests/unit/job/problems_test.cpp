#include "tests/unit/job/reading.hpp"

namespace schedulerd {
namespace {

void expect_complaints(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [fields, text] : cases) EXPECT_EQ(complaints(fields), text) << fields;
}

TEST(JobProblems, GivePlaceFaultAndRemedy) {
  const Result<Job> job = read_job(job_with(R"("name": "dump", "timeout": 30)"), {.source = "/etc/backup.json"});
  EXPECT_EQ(job.error().text(),
            "/etc/backup.json: job \"dump\": timeout: 30 has no unit\n  write \"30s\", \"30m\" or \"30h\"");
}

TEST(JobProblems, OfKeysAndTypes) {
  expect_complaints({
      {R"("timeot": "1m")", R"(timeot: unknown key / did you mean "timeout"?)"},
      {R"("KILLGRACE": "1m")", R"(KILLGRACE: unknown key / did you mean "killGrace"?)"},
      {R"("retry": {"tries": 3})", R"(retry.tries: unknown key / use "attempts" or "delays")"},
      {R"("nice": 1, "nice": 2)", "nice: duplicate key / keep one of the two"},
      {R"("fixedRate": 500, "fixedRateString": "1s")", "fixedRateString: duplicate key / keep one of the two"},
      {R"("environment": {"A": "1", "A": "2"})", "environment.A: duplicate key / keep one of the two"},
      {R"("enabled": "yes")", "enabled: expected true or false, not a string / write true or false, without quotes"},
      {R"("nice": 20)", "nice: 20 is out of range / write a whole number from -20 to 19"},
      {R"("overlap": "que")", R"(overlap: unknown value "que" / write "skip", "queue", "replace" or "allow")"},
      {R"("misfire": "onec")", R"(misfire: unknown value "onec" / did you mean "once"?)"},
      {R"("command": ["a", 1])", "command[1]: expected a string, not a number / write text in double quotes"},
  });
}

TEST(JobProblems, OfSchedules) {
  expect_complaints({
      {R"("cron": null)",
       R"(: there is no trigger / add "cron", "fixedRate", "fixedDelay", "at", "onBoot" or "after", )"
       R"(or "triggers": [] to run it only by hand)"},
      {R"("cron": "@daily", "fixedRate": "1h")",
       R"(fixedRate: there is already a trigger, "cron" / keep one, or give each an object of its own in "triggers")"},
      {R"("cron": "0 0 30 2 *")",
       R"(cron: "0 0 30 2 *" never fires: no year has that date / check the day and month; "-" turns a schedule off)"},
      {R"("triggers": [{"onBoot": true}, {"fixedRate": 0}])",
       R"(triggers[1].fixedRate: an interval cannot be zero / write a time such as "5s")"},
      {R"("cron": null, "initialDelay": -1)", R"(initialDelay: "-1" is negative / leave out the minus sign)"},
      {R"("zone": "Europe/Berlim")", R"(zone: unknown zone "Europe/Berlim" / did you mean "Europe/Berlin"?)"},
      {R"("exclude": "holiday")", R"(exclude: unknown calendar "holiday" / did you mean "holidays"?)"},
      {R"("cron": "${NIHGT}")", R"(cron: the variable "NIHGT" is not set / did you mean "NIGHT"?)"},
      {R"("startAt": "2027-02-01", "endAt": "2027-01-31")",
       "endAt: 2027-01-31 is before startAt, 2027-02-01 / swap them"},
      {R"("initialDelay": "1m")",
       R"(initialDelay: it goes only with fixedRate, fixedDelay or onBoot, or alone / remove it, or use "startAt")"},
  });
}

TEST(JobProblems, OfWhatRuns) {
  expect_complaints({
      {R"("command": null)", R"(command: there is nothing to run / add "command" or "http")"},
      {R"("command": " ")", "command: the command is empty / name a program to run"},
      {R"("command": "a", "http": "http://h/")", R"(http: there is also a "command" / keep one of the two)"},
      {R"("http": "ftp://h/")",
       R"(http: "ftp://h/" is not an http or https URL / write it like "https://example.com/path")"},
      {R"("http": {"url": "http://h/", "headers": {"A": "b\r\nC: d"}})",
       "http.headers.A: a header cannot hold a line break / write it on one line"},
      {R"("command": ["a\u0000b"])",
       R"(command[0]: "a\x00b" holds a zero byte, which a program cannot be given / remove it)"},
      {R"("user": "")", "user: the name is empty / write a name or number, or leave the key out"},
      {R"("workingDirectory": "tmp")",
       R"(workingDirectory: "tmp" is not an absolute path / write the whole path, starting with "/")"},
      {R"("pool": "bd")", R"(pool: unknown pool "bd" / did you mean "db"?)"},
      {R"("onFailure": {"mail": "-oQ"})",
       R"(onFailure.mail: "-oQ" starts with "-", like an option / write addresses only)"},
  });
}

TEST(JobProblems, SurprisesAreOnlyWarnings) {
  expect_complaints({
      {R"("fixedRate": 5)",
       R"(warning: fixedRate: a bare 5 means 5 milliseconds / write "5s" for seconds, or "5ms" if that is meant)"},
      {R"("cron": "* 3 * * *")",
       "warning: cron: it is due every minute of each hour that matches, 60 times in a row / "
       "to run once, write 0 in the minute field"},
      {R"("maxInstances": 2)",
       R"(warning: maxInstances: it has no effect without "overlap": "allow" / add that, or remove this)"},
      {R"("fixedRate": "5ms")", ""},
      {R"("cron": "0 0 0 1 1 ? 1999")", ""},
  });
}

TEST(JobProblems, AllAreReportedUpToAHundred) {
  Problems problems;
  read_job(job_with(R"("nice": "x", "zone": 1, "colour": 2)"), {}, problems);
  EXPECT_EQ(problems.size(), 3);

  problems.clear();
  read_job(job_with("").add("tags", Json::Array(5000, Json{1})), {}, problems);
  EXPECT_EQ(problems.size(), 100);
  EXPECT_EQ(problems.back().message, "too many errors; no more are shown");
}

}  // namespace
}  // namespace schedulerd
