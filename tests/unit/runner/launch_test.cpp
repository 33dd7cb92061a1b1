#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/protocol/output.hpp"
#include "tests/unit/runner/fixture.hpp"

namespace schedulerd {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class Launching : public RunnerTest {
 protected:
  void SetUp() override {
    RunnerTest::SetUp();
    start_runner("trap '' PIPE HUP; export NOTIFY_SOCKET=/none STRAY=1; exec 9</dev/null; umask 077",
                 "--on-demand --open-files 333");
  }

  std::string failure_of(Action action, Process process = {}) {
    const Ending ending = run(std::move(action), std::move(process));
    EXPECT_EQ(ending.kind, Ending::Kind::launch_failed);
    EXPECT_EQ(ending.exit_code, std::nullopt);
    return ending.reason;
  }
};

TEST_F(Launching, ReportsTheStartAndThenTheEnd) {
  const RunKey key = start(ShellText{"echo out; echo err >&2; cat; exit 3"}, {.input = "in"});
  EXPECT_EQ(std::get<protocol::Started>(receive()).key, key);
  const Ending ending = await_end(key);
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_EQ(ending.output_tail, "out\nerr\nin");
  EXPECT_EQ(output_of(key), "out\nerr\nin");
  EXPECT_GT(ending.peak_memory, 0);
}

TEST_F(Launching, LeavesNoFileForASilentRun) {
  const protocol::Start silent = job(Words{"true"});
  ASSERT_TRUE(OutputWriter(output_path(state, silent.key), 100).append("stale"));
  send(silent);
  EXPECT_EQ(await_end(silent.key).output_bytes, 0);
  EXPECT_TRUE(std::filesystem::is_empty(output_directory(state)));
}

TEST_F(Launching, GivesACleanChildOnBothPaths) {
  for (const Process& process : {Process{}, Process{.environment_file = "/dev/null"}}) {
    EXPECT_EQ(run(Words{"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}, process).output_tail,
              "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    EXPECT_EQ(run(Words{"ls", "/proc/self/fd"}, process).output_tail, "0\n1\n2\n3\n");
    const ShellText ask{"ulimit -n; umask; echo $STRAY$NOTIFY_SOCKET; read -a s </proc/$$/stat; echo $((s[5] - $$))"};
    EXPECT_EQ(run(ask, process).output_tail, "333\n0022\n\n0\n");
  }
}

TEST_F(Launching, AppliesTheSurroundings) {
  const Process process{
      .directory = folder, .umask = 027, .nice = 19, .wrapper = {"env", "W=wrapped"}, .shell = {"sh", "-c"}};
  EXPECT_EQ(run(ShellText{"pwd; umask; nice; echo $W $0"}, process).output_tail, folder + "\n0027\n19\nwrapped sh\n");
}

TEST_F(Launching, LetsLaterSourcesOfVariablesWin) {
  protocol::Start message =
      job(ShellText{"echo $A $B $C $SCHEDULERD_JOB $SCHEDULERD_DUE $NOTIFY_SOCKET"},
          {.environment = {{"B", "job"}, {"C", "job"}}, .environment_file = write_file("secrets", "C=file")});
  message.inherited = {{"A", "daemon"}, {"B", "daemon"}, {"SCHEDULERD_JOB", "outer"}, {"NOTIFY_SOCKET", "/x"}};
  send(message);
  EXPECT_EQ(await_end(message.key).output_tail, "daemon job file test 1970-01-01T00:00:00Z\n");
}

TEST_F(Launching, ReadsEnvironmentFilesAsPeopleWriteThem) {
  const std::string path =
      write_file("secrets",
                 "\xEF\xBB\xBF# note\r\n\r\nexport A = one two # why\r\nB='$x #\\'\nC=\"a\\\"\r\nb\"\n"
                 "D=\nE=#p=w");
  EXPECT_EQ(run(ShellText{R"(printf '[%s]' "$A" "$B" "$C" "${D-unset}" "$E")"}, {.environment_file = path}).output_tail,
            "[one two][$x #\\][a\"\nb][][#p=w]");
}

TEST_F(Launching, NamesTheLineButNotTheTextOfABadEnvironmentFile) {
  const std::string path = write_file("secrets", "A=1\nhunter2\n");
  EXPECT_EQ(failure_of(Words{"true"}, {.environment_file = path}),
            "environmentFile: " + path + ", line 2: expected NAME=value");
}

TEST_F(Launching, SearchesTheJobsOwnPath) {
  write_file("greet", "#!/bin/sh\necho hello\n", 0755);
  EXPECT_EQ(run(Words{"greet"}, {.environment = {{"PATH", "/none:" + folder}}}).output_tail, "hello\n");
  EXPECT_EQ(failure_of(Words{"greet"}), "cannot execute \"greet\": No such file or directory");
}

TEST_F(Launching, SaysWhichStepFailed) {
  EXPECT_EQ(failure_of(Words{"true"}, {.directory = "/none"}),
            "cannot enter the working directory \"/none\": No such file or directory");
  EXPECT_EQ(failure_of(Words{"true"}, {.user = "no-such"}), "there is no user \"no-such\"");
  EXPECT_EQ(failure_of(Words{"true"}, {.group = "no-such"}), "there is no group \"no-such\"");
  EXPECT_THAT(failure_of(Words{write_file("plain", "")}), EndsWith("Permission denied"));
  EXPECT_THAT(failure_of(Words{write_file("dos", "#!/bin/sh\r\n", 0755)}), HasSubstr("CRLF"));
  EXPECT_THAT(failure_of(Words{write_file("bare", "true\n", 0755)}), HasSubstr("#! line"));
  EXPECT_THAT(failure_of(Words{"true"}, {.limits = {.tasks = 5}}), HasSubstr("cannot enforce limits"));
}

TEST_F(Launching, UsesOnlyTheRightsOfTheJobsUser) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  EXPECT_EQ(run(ShellText{"echo $(id -un) $USER $(id -G) $PWD >/dev/stderr"}, {.user = "nobody"}).output_tail,
            "nobody nobody 65534 /\n");
  const std::string secrets = write_file("secrets", "A=1", 0600);
  EXPECT_THAT(failure_of(Words{"true"}, {.user = "nobody", .environment_file = secrets}),
              EndsWith("Permission denied"));
  EXPECT_THAT(failure_of(Words{"true"}, {.user = "nobody", .directory = state}), EndsWith("Permission denied"));
}

TEST_F(Launching, ThatHangsHoldsUpNobodyAndCanBeEnded) {
  const std::string fifo = folder + "/fifo";
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  std::vector<RunKey> hung(30);
  std::ranges::generate(hung, [&] { return start(Words{"true"}, {.environment_file = fifo}); });
  const Ending late = run(Words{"true"}, {.environment_file = fifo, .timeout = 200ms});
  EXPECT_EQ(late.kind, Ending::Kind::timed_out);
  EXPECT_EQ(late.reason, "it hung before it reached its program");
  EXPECT_EQ(run(Words{"true"}).exit_code, 0);
  for (const RunKey key : hung) {
    send(protocol::Signal{key});
    EXPECT_EQ(await_end(key).kind, Ending::Kind::stopped);
  }
}

TEST_F(Launching, KeepsTheOutputsOfAHerdApart) {
  std::vector<RunKey> keys(300);
  std::ranges::generate(keys, [&] { return start(Words{"printenv", "SCHEDULERD_RUN"}); });
  for (const RunKey key : keys) ASSERT_EQ(await_end(key).output_tail, fmt::format("{}\n", key.id));
}

TEST_F(Launching, CutsAFloodAndKeepsItsExitCode) {
  protocol::Start flood = job(ShellText{"printf head; head -c 50M /dev/zero; printf tail; exit 4"});
  flood.output_limit = 8;
  send(flood);
  const Ending ending = await_end(flood.key);
  EXPECT_EQ(ending.exit_code, 4);
  EXPECT_EQ(ending.output_bytes, (50 << 20) + 8);
  EXPECT_EQ(ending.output_tail, std::string(8188, '\0') + "tail");
  EXPECT_EQ(output_of(flood.key), "head\n[schedulerd: 52428800 bytes cut]\ntail");
}

TEST_F(Launching, GoesOnWhenOutputCannotBeStored) {
  std::filesystem::remove(output_directory(state));
  const Ending ending = run(Words{"echo", "hello"});
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_EQ(ending.output_tail, "hello\n");
  EXPECT_THAT(ending.reason, HasSubstr("cannot store the output"));
}

TEST_F(RunnerTest, WithoutDescriptorsFailsLaunchesAndStillTakesADaemon) {
  start_runner("ulimit -n 80");
  std::vector<RunKey> keys;
  protocol::Message answer;
  while (!std::holds_alternative<protocol::Ended>(answer)) {
    keys.push_back(start(Words{"sleep", "999"}));
    answer = receive();
  }
  EXPECT_EQ(std::get<protocol::Ended>(answer).ending.reason, "cannot make a pipe: Too many open files");
  EXPECT_EQ(reconnect().runs.size(), keys.size());
  for (const RunKey key : keys) send(protocol::Signal{key});
  for (const RunKey key : keys) await_end(key);
  EXPECT_EQ(run(Words{"true"}).exit_code, 0);
}

}  // namespace
}  // namespace schedulerd
