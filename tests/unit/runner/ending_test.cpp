#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/unit/runner/fixture.hpp"

namespace schedulerd {
namespace {

TEST_F(RunnerTest, StopsARunThatIsSuspended) {
  start_runner();
  const RunKey key = start(ShellText{"trap 'exit 7' TERM; echo $$; kill -STOP $$"}, {.kill_grace = 1h});
  const std::string status = fmt::format("/proc/{}/stat", printed_pid(key));
  ASSERT_TRUE(eventually([&] { return contents(status).find(") T ") != std::string::npos; }));
  send(protocol::Signal{key});
  const Ending ending = await_end(key);
  EXPECT_EQ(ending.kind, Ending::Kind::stopped);
  EXPECT_EQ(ending.exit_code, 7);
}

TEST_F(RunnerTest, KillsDescendantsThatOutliveTheirLeaderAndIgnoreTerm) {
  start_runner();
  const RunKey key = start(ShellText{"(trap '' TERM; echo $BASHPID; exec sleep 999) & wait"}, {.kill_grace = 50ms});
  const pid_t stubborn = printed_pid(key);
  send(protocol::Signal{key});
  EXPECT_EQ(await_end(key).signal, SIGTERM);
  EXPECT_FALSE(is_running(stubborn));
}

TEST_F(RunnerTest, EndsATimeoutWithoutWaitingOutTheGrace) {
  start_runner();
  EXPECT_EQ(run(ShellText{"sleep 999 | sleep 999"}, {.timeout = 200ms, .kill_grace = 1h}).kind,
            Ending::Kind::timed_out);
}

TEST_F(RunnerTest, DrainsLeftoversAndStaysForThem) {
  start_runner();
  const ShellText script{"(until [ -e go ]; do sleep 0.01; done; head -c 1M /dev/zero && touch sent) &"};
  EXPECT_EQ(run(script, {.directory = folder}).exit_code, 0);
  disconnect();
  write_file("go", "");
  await_runner_exit();
  EXPECT_TRUE(std::filesystem::exists(folder + "/sent"));
}

TEST_F(RunnerTest, KillsLeftoversIfAsked) {
  start_runner();
  const Ending ending = run(ShellText{"sleep 999 & echo $!"}, {.leftovers = Leftovers::kill});
  EXPECT_EQ(ending.kind, Ending::Kind::exited);
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_FALSE(is_running(std::stoi(ending.output_tail)));
}

TEST_F(RunnerTest, StartsAKeyOnceAndRepeatsItsEndingUntilAcknowledged) {
  const std::string incarnation = start_runner().incarnation;
  const protocol::Start once = job(ShellText{"echo ran >>log"}, {.directory = folder});
  send(once);
  send(once);
  await_end(once.key);
  send(once);
  const protocol::Hello hello = reconnect();
  EXPECT_EQ(hello.incarnation, incarnation);
  ASSERT_EQ(hello.runs.size(), 1);
  EXPECT_EQ(std::get<protocol::Ended>(receive()).key, once.key);
  send(protocol::Ack{once.key});
  EXPECT_TRUE(reconnect().runs.empty());
  EXPECT_EQ(contents(folder + "/log"), "ran\n");
}

TEST_F(RunnerTest, LeavesEndingsOnDiskForItsSuccessor) {
  const std::string first = start_runner().incarnation;
  const RunKey key = start(ShellText{"echo late; exit 5"});
  disconnect();
  await_runner_exit();
  const protocol::Hello hello = start_runner();
  EXPECT_EQ(hello.incarnation, first);
  ASSERT_EQ(hello.runs.size(), 1);
  EXPECT_EQ(hello.runs[0].job, "test");
  EXPECT_EQ(await_end(key).exit_code, 5);
  send(protocol::Ack{key});
  disconnect();
  await_runner_exit();
  EXPECT_TRUE(start_runner().runs.empty());
}

TEST_F(RunnerTest, CarriesOnAnIncarnationOnlyAfterAnOrderlyExit) {
  const std::string first = start_runner().incarnation;
  disconnect();
  await_runner_exit();
  EXPECT_EQ(start_runner().incarnation, first);
  ::kill(runner, SIGKILL);
  await_runner_exit();
  EXPECT_NE(start_runner().incarnation, first);
}

TEST_F(RunnerTest, CarriesOnNoIncarnationFromAnotherBoot) {
  const std::string first = start_runner().incarnation;
  disconnect();
  await_runner_exit();
  const std::string boot = contents("/proc/sys/kernel/random/boot_id");
  std::string sealed = contents(state + "/runner/endings");
  sealed.at(sealed.find(boot)) = 'x';
  std::filesystem::rename(write_file("sealed", sealed), state + "/runner/endings");
  EXPECT_NE(start_runner().incarnation, first);
}

TEST_F(RunnerTest, StopsItsRunsWhenToldToStop) {
  start_runner();
  const RunKey key = start(ShellText{"echo $$; exec sleep 999"});
  printed_pid(key);
  ::kill(runner, SIGTERM);
  await_runner_exit();
  start_runner();
  EXPECT_EQ(await_end(key).reason, "the runner was told to stop");
}

TEST_F(RunnerTest, LeavesToItsSuccessorWhatComesWhileItStops) {
  const std::string incarnation = start_runner().incarnation;
  const RunKey slow = start(ShellText{"trap 'touch told' TERM; echo $$; until [ -e go ]; do sleep 0.01; done"},
                            {.directory = folder, .kill_grace = 1h});
  printed_pid(slow);
  ::kill(runner, SIGTERM);
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder + "/told"); }));
  start(Words{"true"});
  EXPECT_EQ(reconnect().runs.size(), 1);
  write_file("go", "");
  await_runner_exit();
  EXPECT_EQ(start_runner().incarnation, incarnation);
}

TEST_F(RunnerTest, EndsTheLiveRunsOfADeadPredecessorAndNothingElse) {
  start_runner();
  const pid_t leftover = std::stoi(run(ShellText{"sleep 999 & echo $!"}).output_tail);
  const pid_t disguised = printed_pid(start(ShellText{"exec env -i sh -c 'sleep 999 & echo $!; wait'"}));
  const RunKey beheaded = start(ShellText{"sleep 999 & echo $! $$; wait"});
  const pid_t orphan = printed_pid(beheaded);
  const std::string pids = output_of(beheaded);
  ::kill(runner, SIGKILL);
  await_runner_exit();
  ::kill(std::stoi(pids.substr(pids.find(' '))), SIGKILL);

  EXPECT_TRUE(start_runner().runs.empty());
  EXPECT_FALSE(is_running(disguised));
  EXPECT_FALSE(is_running(orphan));
  ASSERT_TRUE(is_running(leftover));
  ::kill(leftover, SIGKILL);
}

TEST_F(RunnerTest, BecomesItsReplacementOnceIdle) {
  const std::string original = std::exchange(program, folder + "/schedulerd-runner");
  std::filesystem::copy_file(original, program);
  const std::string incarnation = start_runner().incarnation;
  const RunKey key = start(Words{"sleep", "999"});
  receive();
  std::filesystem::remove(program);
  std::filesystem::copy_file(original, program);
  const auto running = [&] { return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", runner)).string(); };
  reconnect();
  EXPECT_NE(running(), program);
  send(protocol::Signal{key});
  await_end(key);
  send(protocol::Ack{key});
  EXPECT_TRUE(eventually([&] { return running() == program; }));
  EXPECT_EQ(run(Words{"ls", "/proc/self/fd"}).output_tail, "0\n1\n2\n3\n");
  EXPECT_EQ(reconnect().incarnation, incarnation);
}

TEST_F(RunnerTest, CopiesLinesToStandardOutputInAContainer) {
  start_runner(fmt::format("exec >'{}/stdout'", folder), "--on-demand --container");
  run(ShellText{"printf 'one\\ntw'; printf 'o\\nthree'"});
  EXPECT_TRUE(eventually([&] { return contents(folder + "/stdout") == "test: one\ntest: two\ntest: three\n"; }));
}

TEST_F(RunnerTest, NeverWaitsForTheReaderOfStandardOutput) {
  const std::string fifo = folder + "/fifo";
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  const Descriptor unread{::open(fifo.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  start_runner(fmt::format("exec >'{}'", fifo), "--on-demand --container");
  EXPECT_EQ(run(Words{"seq", "500000"}).exit_code, 0);
}

}  // namespace
}  // namespace schedulerd
