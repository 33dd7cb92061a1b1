#include "common/job/profile_table.hpp"
#include "tests/unit/job/reading.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::Pair;

Trigger trigger_of(const std::string& fields, const ReadContext& context = usual_context()) {
  return job_of(fields, context).profile().triggers.at(0);
}

TEST(JobFields, DifferentSpellingsGiveTheSameJob) {
  const std::vector<std::pair<std::string, std::string>> alike{
      {R"("fixedRate": 5000)", R"("fixedRateString": "PT5S")"},
      {R"("fixedDelay": "5000", "initialDelay": 1e3)", R"("fixedDelay": "5s", "initialDelayString": "1 second")"},
      {R"("cron": "@REBOOT")", R"("onBoot": true)"},
      {R"("after": "dump")", R"("after": {"job": "dump", "on": "Success"})"},
      {R"("triggers": [{"cron": "@daily"}], "zone": "UTC")", R"("cron": "@daily", "zone": "utc")"},
      {R"("zone": "europe/BERLIN", "overlap": "ALLOW")", R"("zone": "Europe/Berlin", "overlap": "allow")"},
      {R"("timeout": null, "retry": null, "fixedDelay": null, "cron": "@hourly")", ""},
      {R"("timeout": "level:3")", R"("timeout": "10s")"},
      {R"("exclude": "holidays")", R"("exclude": ["2027-12-25"])"},
      {R"("retry": {"attempts": 3})", R"("retry": {"attempts": 3, "delays": ["30s", "2m", "10m"]})"},
      {R"("retry": {"delays": "1 day, 2 days"})", R"("retry": {"attempts": 3, "delays": "1d 2d"})"},
      {R"("onFailure": {"mail": "a, b"})", R"("onFailure": [{"mail": ["a", "b"]}])"},
      {R"("http": "http://localhost/")", R"("http": {"url": "http://localhost/"}, "timeout": "1m")"},
      {R"("limits": {"memory": "1G", "cpu": "50%"})", R"("limits": {"memory": 1073741824, "cpu": 0.5})"},
      {R"("umask": 27, "environment": {"N": 1})", R"("umask": "0027", "environment": {"N": "1"})"},
  };
  for (const auto& [one, other] : alike) EXPECT_EQ(job_of(one), job_of(other)) << one;
  EXPECT_NE(job_of(R"("nice": 1)"), job_of(R"("nice": 2)"));
}

TEST(JobFields, VariablesComeFromTheSettingsThenTheEnvironmentThenTheirDefault) {
  const Job job = job_of(R"("cron": "${NIGHT}", "zone": "${WHERE:UTC}", "jitter": "${NO:${NOR:5m}}")");
  EXPECT_EQ(job.cron_text(0), "30 2 * * *");
  EXPECT_EQ(job.triggers()[0].zone.name(), "Asia/Tokyo");
  EXPECT_EQ(job.triggers()[0].jitter, 5min);
  EXPECT_EQ(trigger_of(R"("cron": "${NO:-}")").kind, TriggerKind::off);
}

TEST(JobFields, CommandsAreNeverExpanded) {
  EXPECT_EQ(job_of(R"("command": "date +%H ${NIGHT}")").action(), Action{ShellText{"date +%H ${NIGHT}"}});
  EXPECT_EQ(job_of(R"("command": ["${NIGHT}", ""])").action(), Action(Words{"${NIGHT}", ""}));
}

TEST(JobFields, AnInitialDelayAloneMeansOnceButNotIfItIsInherited) {
  EXPECT_EQ(trigger_of(R"("cron": null, "initialDelay": "1m")").kind, TriggerKind::delay);
  EXPECT_THAT(complaints(R"("cron": null)", under(R"("initialDelay": "1m")")), testing::HasSubstr("no trigger"));
}

TEST(JobFields, OwnFieldsWinOverTheFilesDefaultsAndThoseOverTheSettings) {
  const ReadContext settings = under(R"("nice": 1, "user": "a", "group": "a", "environment": {"A": "1", "B": "1"})");
  const ReadContext file = under(R"("nice": 2, "user": "b", "environment": {"B": "2", "C": "2"})", settings);
  const Process process = job_of(R"("nice": 3, "user": null, "environment": {"C": "3"})", file).profile().process;
  EXPECT_EQ(std::tie(process.nice, process.user, process.group), std::make_tuple(3, "b", "a"));
  EXPECT_THAT(process.environment, ElementsAre(Pair("A", "1"), Pair("B", "2"), Pair("C", "3")));
}

TEST(JobFields, AnOwnTriggerReplacesThatOfTheDefaultsAndKeepsTheirZone) {
  const ReadContext context = under(R"("fixedRate": "1h", "zone": "UTC")");
  EXPECT_EQ(job_of(R"("cron": "@daily")", context), job_of(R"("cron": "@daily", "zone": "UTC")"));
  EXPECT_EQ(trigger_of(R"("cron": null)", context).interval, 1h);
}

TEST(JobFields, NamesMayBeInAnyScript) {
  for (const std::string name : {"备份", "نسخ", "sauvegarde-été", "1st", "example.com"}) {
    EXPECT_EQ(job_of(R"("name": ")" + name + '"').name(), name);
  }
  for (const char* name : {"", "a b", "a\u00a0b", "a\x1b", "a/b", "a*", "a?", "[a]", "-a", "42", "caf\xe9"}) {
    EXPECT_FALSE(check_job_name(name)) << name;
  }
  EXPECT_TRUE(check_job_name(std::string(128, 'a')));
  EXPECT_FALSE(check_job_name(std::string(129, 'a')));
}

TEST(JobFields, AUsersJobIsConfinedToTheirNamesAccountAndPool) {
  const Job job = job_of(R"("after": "dump")", {.owner = "alice"});
  EXPECT_EQ(job.name(), "alice/j");
  EXPECT_EQ(job.triggers()[0].after_job, "alice/dump");
  EXPECT_EQ(job.profile().process.user, "alice");
  EXPECT_EQ(job.policy().pool, "alice/pool");
  EXPECT_EQ(*read_job(to_json(job), {.owner = "alice"}), job);
  for (const char* field : {R"("user": "root")", R"("group": "adm")", R"("nice": -1)", R"("pool": "db")",
                            R"("inheritEnvironment": true)", R"("after": "bob/dump")", R"("cron": "${HOME}")"}) {
    EXPECT_FALSE(read_job(job_with(field), {.owner = "alice"})) << field;
  }
}

TEST(JobFields, JobsShareWhatTheyHaveInCommonUntilTheLastIsGone) {
  const std::size_t before = profiles_in_use();
  {
    const Job one = job_of(R"("name": "one", "cron": "1 * * * *", "nice": 7)");
    const Job two = job_of(R"("name": "two", "cron": "2 * * * *", "nice": 7, "command": "other")");
    const Job three = job_of(R"("name": "three", "fixedRate": "1h", "nice": 7)");
    EXPECT_EQ(profiles_in_use(), before + 2);
    EXPECT_EQ(&one.profile(), &two.profile());
    EXPECT_EQ(&one.profile().process, &three.profile().process);
  }
  EXPECT_EQ(profiles_in_use(), before);
}

TEST(JobFields, ACommandIsItsOwnWhateverItSharesWithTheFirstOfItsProfile) {
  const std::vector<Words> commands{{"a", "b", "", "c"}, {"a", "x", "", "c"}, {"b"}, {"a", "", "c", "c", "", "d"}};
  std::vector<Job> jobs;
  jobs.reserve(commands.size());
  for (const Words& words : commands) jobs.emplace_back(Definition{.name = "j", .action = words});
  jobs.front() = {};
  for (std::size_t index = 1; index < jobs.size(); ++index) {
    EXPECT_EQ(jobs[index].action(), Action{commands[index]});
    EXPECT_EQ(jobs[index].program(), commands[index][0]);
    EXPECT_EQ(jobs[index], Job{jobs[index].definition()});
    EXPECT_NE(jobs[index], Job(Definition{.name = "j", .action = commands[0]}));
  }
}

constexpr const char* most_fields = R"(
    "description": "all of it", "tags": ["a", "b"], "enabled": false, "zone": "Europe/Berlin", "jitter": "90s",
    "startAt": "2027-01-01", "endAt": "2030-01-01T00:00:00.5+01:00", "exclude": ["holidays", "* 3 * * *"],
    "shell": ["sh", "-c"], "user": "u", "group": 7, "workingDirectory": "/w", "umask": "077", "nice": 5, "stdin": "\u0000",
    "environment": {"A": {"base64": "/w=="}}, "environmentFile": "/e", "inheritEnvironment": true, "wrapper": ["nice"],
    "limits": {"memory": "1.5MB", "cpu": 0.33, "tasks": 9}, "onError": "pause", "successExitCodes": [0, 24],
    "timeout": "1.5s", "killGrace": "0s", "leftovers": "kill", "overlap": "allow", "maxInstances": 2, "misfire": "all",
    "misfireGrace": "1m", "misfireLimit": 3, "retry": {"attempts": 2, "delays": "levels"}, "pool": "db",
    "startTimeout": "1h", "expectSuccessEvery": "2d", "onFailure": [{"mail": "root", "after": 3}, {"command": ["x"]}],
    "onSuccess": {"http": "https://example.com/${A}", "atMostEvery": "1h"}, "onRecovery": {"command": "y"},
    "onOutput": {"mail": "root", "timeout": "5s"}, "initialDelay": "1m", "fixedRate": "1h")";

TEST(Export, GivesTheSameJobAgainAndSoDoesTheStore) {
  for (const char* fields :
       {most_fields, R"("triggers": [])", R"("cron": "-")", R"("cron": "0 0 9 ? * 2", "dialect": "quartz")",
        R"("triggers": [{"at": "2027-03-01 09:00"}, {"after": {"job": "a", "on": "any"}}, {"initialDelay": 0}])",
        R"("http": {"url": "http://h/", "method": "put", "headers": {"A": "b"}, "body": [1], "expectStatus": 404})",
        R"("command": ["cat", {"base64": "Y2Fm6Q=="}])"}) {
    const Job job = job_of(fields);
    EXPECT_EQ(*read_job(*parse_json(to_json(job).pretty()), usual_context()), job) << fields;
    EXPECT_EQ(*thaw(freeze(job)), job) << fields;
  }
}

TEST(Export, LeavesOutBuiltInDefaults) {
  EXPECT_EQ(to_json(job_of(R"("nice": 0, "onError": "continue")")).dump(),
            R"({"name":"j","cron":"@hourly","command":"true"})");
}

TEST(Export, KeepsWhatTurnsOffADefaultOfTheSettings) {
  const ReadContext context = under(most_fields);
  const Job job = job_of(R"(
      "fixedRate": "2h", "enabled": true, "zone": "", "jitter": "0s", "exclude": [], "initialDelay": 0, "tags": [],
      "nice": 0, "umask": "022", "stdin": "", "wrapper": [], "shell": [], "limits": {}, "inheritEnvironment": false,
      "retry": {"attempts": 1}, "pool": "", "onFailure": [], "onError": "continue", "successExitCodes": 0)",
                         context);
  EXPECT_EQ(*read_job(to_json(job, context.defaults.get()), context), job);
}

}  // namespace
}  // namespace schedulerd
