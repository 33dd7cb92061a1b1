#include "common/config/catalog.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "common/config/check.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string job_text(std::string_view name, std::string_view fields = R"("cron": "@daily")") {
  return fmt::format(R"({{"name": "{}", "command": "true", {}}})", name, fields);
}

/// A config directory, a catalog, and a store for its rows.
class Loading : public testing::Test {
 protected:
  void SetUp() override {
    directory_ = testing::TempDir() + "schedulerd-config-XXXXXX";
    ASSERT_NE(::mkdtemp(directory_.data()), nullptr);
    std::filesystem::create_directory(path("jobs.d"));
  }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::string path(std::string_view file) const { return fmt::format("{}/{}", directory_, file); }
  void write(std::string_view file, std::string_view text) const { std::ofstream{path(file)} << text; }
  void write_jobs(const std::string& file, const std::string& jobs) const { write("jobs.d/" + file, "[" + jobs + "]"); }

  /// Gives the changes as "+added ~changed -removed ".
  std::string enact(const Plan& plan) {
    if (plan.refused) return "refused: " + shown(plan.problems).at(0);
    std::string changes;
    for (const Job& job : plan.changes.added) changes += fmt::format("+{} ", job.name());
    for (const Job& job : plan.changes.changed) changes += fmt::format("~{} ", job.name());
    for (const std::string& name : plan.changes.removed) changes += fmt::format("-{} ", name);
    for (const std::string& name : plan.rows_to_delete) rows_.erase(name);
    for (const SourceRow& row : plan.rows_to_write) rows_[row.name] = row.bytes;
    rows_written_ = plan.rows_to_write.size();
    catalog_.apply(plan);
    return changes;
  }

  std::string load() {
    const auto stored_row = [this](const std::string& name) { return rows_.at(name); };
    return enact(catalog_.plan_load({.directory = directory_, .now = now_ += 1min, .stored_row = stored_row}));
  }

  std::string add(AddRequest request) {
    request.now = now_ += 1min;
    return enact(catalog_.plan_add(request));
  }

  /// Must bring back the very jobs that were in force.
  void restart() {
    std::vector<SourceRow> rows;
    rows.reserve(rows_.size());
    for (const auto& [name, bytes] : rows_) rows.push_back({name, bytes});
    const std::vector<Job> before = catalog_.jobs();
    catalog_ = *Catalog::restore(rows, environment());
    EXPECT_THAT(catalog_.jobs(), testing::UnorderedElementsAreArray(before));
  }

  /// Without their remedies and folders.
  Words shown(const Problems& problems) const {
    Words texts;
    for (const Problem& problem : problems) {
      std::string& text = texts.emplace_back(problem.error().message);
      for (const std::string& folder : {path("jobs.d/"), path("")}) {
        for (std::size_t at = 0; (at = text.find(folder)) != std::string::npos;) text.erase(at, folder.size());
      }
    }
    return texts;
  }
  Words problems() const { return shown(catalog_.problems()); }

  Words invalid() const {
    Words names;
    for (const InvalidJob& job : catalog_.invalid_jobs()) names.push_back(job.name + (job.in_force ? " in force" : ""));
    return names;
  }

  Environment environment() {
    return [this](const std::string&) { return variable_; };
  }

  std::string directory_;
  std::optional<std::string> variable_;
  Catalog catalog_{environment()};
  std::map<std::string, std::string> rows_;
  std::size_t rows_written_ = 0;
  Instant now_{std::chrono::sys_days{std::chrono::year{2027} / 3 / 1}};
};

TEST_F(Loading, OnlyWhatDiffersChanges) {
  write_jobs("a.json", job_text("same") + "," + job_text("edited") + "," + job_text("gone"));
  EXPECT_EQ(load(), "+same +edited +gone ");
  write_jobs("a.json",
             job_text("new") + ", /* */" + job_text("edited", R"("cron": "@hourly")") + "," + job_text("same"));
  EXPECT_EQ(load(), "+new ~edited -gone ");
  restart();
  EXPECT_EQ(load(), "");
  EXPECT_EQ(rows_written_, 0);
}

TEST_F(Loading, ABrokenJobKeepsItsLastGoodDefinitionWhileOthersLoad) {
  write_jobs("a.json", job_text("old"));
  load();
  write_jobs("a.json", job_text("old", R"("cron": 1)") + "," + job_text("bad", R"("cron": 1)") + "," + job_text("new"));
  EXPECT_EQ(load(), "+new ");
  restart();
  EXPECT_EQ(load(), "");
  EXPECT_THAT(invalid(), ElementsAre("bad", "old in force"));
  write_jobs("a.json", job_text("old"));
  EXPECT_EQ(load(), "-new ");
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Loading, ABrokenFileKeepsAllItsJobs) {
  write_jobs("a.json", job_text("one") + "," + job_text("two"));
  load();
  for (const char* text : {"", R"([{"name": "one")", R"({"tasks": []})", R"({"Jobs": []})", "null", "[1]"}) {
    write("jobs.d/a.json", text);
    EXPECT_EQ(load(), "") << text;
    restart();
    EXPECT_EQ(load(), "") << text;
    EXPECT_THAT(invalid(), testing::IsSupersetOf({"one in force", "two in force"})) << text;
  }
}

TEST_F(Loading, TheJobThatHadANameKeepsItUntilItGoes) {
  write_jobs("b.json", job_text("dump"));
  load();
  write_jobs("a.json", job_text("dump", R"("cron": "@hourly")"));
  EXPECT_EQ(load(), "");
  EXPECT_THAT(problems(), ElementsAre(R"(a.json: job "dump": name: duplicate job name, also in b.json)"));
  EXPECT_EQ(load(), "");
  EXPECT_EQ(rows_written_, 0);
  std::filesystem::remove(path("jobs.d/b.json"));
  EXPECT_EQ(load(), "~dump ");
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Loading, ACopyPastedAboveAJobDoesNotReplaceIt) {
  write_jobs("a.json", job_text("dump"));
  load();
  write_jobs("a.json", job_text("dump", R"("cron": "@hourly")") + "," + job_text("dump"));
  EXPECT_EQ(load(), "");
  EXPECT_THAT(problems(), ElementsAre(R"(a.json: job "dump": name: duplicate job name, twice in this file)"));
}

TEST_F(Loading, TheChangeThatClosesACycleIsRefused) {
  write_jobs("a.json", job_text("a", R"("after": "b")"));
  write_jobs("b.json", job_text("b"));
  load();
  write_jobs("b.json", job_text("b", R"("after": "a")"));
  EXPECT_EQ(load(), "");
  EXPECT_THAT(problems(), ElementsAre(R"(b.json: job "b": after: this makes a cycle: b after a after b)"));
  EXPECT_EQ(add({job_text("c", R"("after": "c")")}), R"(refused: job "c": after: this makes a cycle: c after c)");
}

TEST_F(Loading, BrokenSettingsKeepTheLastGoodOnesAndWithNoneNothingLoads) {
  write_jobs("a.json", job_text("a"));
  write("schedulerd.json", R"({"defaults": {"nise": 5}})");
  EXPECT_EQ(load(), "refused: schedulerd.json: defaults.nise: unknown key");
  write("schedulerd.json", R"({"defaults": {"nice": 5}})");
  EXPECT_EQ(load(), "+a ");
  write("schedulerd.json", R"({"defaults": {"nice": 6}, "pools": 1})");
  write_jobs("b.json", job_text("b"));
  restart();
  EXPECT_EQ(load(), "+b ");
  EXPECT_EQ(catalog_.find("b").profile().process.nice, 5);
}

TEST_F(Loading, NewSettingsReachAddedJobsOrLeaveThemAsTheyWere) {
  write("schedulerd.json", R"({"pools": {"db": {}}})");
  load();
  add({"[" + job_text("plain") + "," + job_text("pooled", R"("cron": "@daily", "pool": "db")") + "]"});
  write("schedulerd.json", R"({"defaults": {"nice": 5}})");
  EXPECT_EQ(load(), "~plain ");
  restart();
  EXPECT_EQ(load(), "");
  EXPECT_THAT(invalid(), ElementsAre("pooled in force"));
}

TEST_F(Loading, ARestartWithAnotherEnvironmentIsAnEdit) {
  variable_ = "@daily";
  write_jobs("a.json", job_text("a", R"("cron": "${WHEN}")"));
  load();
  variable_ = "@hourly";
  restart();
  EXPECT_EQ(load(), "~a ");
}

TEST_F(Loading, AddIsAllOrNothingAndLeavesTheJobsOfFilesAlone) {
  write_jobs("a.json", job_text("filed"));
  load();
  EXPECT_EQ(add({"[" + job_text("new") + "," + job_text("filed") + "]"}),
            R"(refused: job "filed": it is already defined in a.json)");
  EXPECT_EQ(add({job_text("new")}), "+new ");
  EXPECT_EQ(add({job_text("new")}), R"(refused: job "new": it already exists)");
  EXPECT_EQ(add({.text = job_text("new", R"("cron": "@hourly")"), .replace = true}), "~new ");
  restart();
  EXPECT_EQ(enact(catalog_.plan_remove(Words{"new", "filed"}, now_)),
            R"(refused: job "filed": it is defined in a.json)");
  EXPECT_EQ(enact(catalog_.plan_remove(Words{"new"}, now_)), "-new ");
}

TEST_F(Loading, AUserHasAQuotaAndLosesTheirJobsWithTheirAccess) {
  write("schedulerd.json", R"({"access": {"users": "alice", "maxJobs": 1}})");
  load();
  EXPECT_EQ(add({.text = job_text("a"), .owner = "alice"}), "+alice/a ");
  EXPECT_EQ(add({.text = job_text("b"), .owner = "alice"}), "refused: your quota is 1 job");
  write("schedulerd.json", "{}");
  EXPECT_EQ(load(), "-alice/a ");
}

TEST_F(Loading, WarnsOfWhatWillNotRun) {
  write("jobs.d/example.com.json", R"({"at": "2020-01-01", "command": ["/no/such"], "user": "no-such-user"})");
  write("jobs.d/a.json.dpkg-old", "");
  EXPECT_EQ(load(), "+example.com ");
  const std::string place = R"(warning: example.com.json: job "example.com": )";
  EXPECT_THAT(problems(), ElementsAre("warning: a.json.dpkg-old: this file is ignored",
                                      place + "at: 2020-01-01 is in the past, so it never runs",
                                      place + R"(command: there is no program "/no/such" yet)",
                                      place + R"(user: there is no user "no-such-user" yet)"));
}

TEST_F(Loading, ACheckOfOneFileAllowsForLeadersElsewhere) {
  write("schedulerd.json", R"({"pools": {"db": {}}})");
  write_jobs("a.json", job_text("a", R"("after": "b", "pool": "db")"));
  const std::string text = R"(a.json: job "a": after: there is no job "b")";
  EXPECT_THAT(shown(check_config({}, directory_, now_).problems), ElementsAre(text));
  EXPECT_THAT(shown(check_config(Words{path("jobs.d/a.json")}, directory_, now_).problems),
              ElementsAre("warning: " + text));
}

}  // namespace
}  // namespace schedulerd
