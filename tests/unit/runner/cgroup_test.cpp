#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/unit/runner/fixture.hpp"

namespace schedulerd {
namespace {

/// A runner alone in a cgroup below the test's own, as under its unit.
class Delegated : public RunnerTest {
 protected:
  void SetUp() override {
    RunnerTest::SetUp();
    const std::string lines = contents("/proc/self/cgroup");
    const std::size_t path = lines.rfind("0::") + 3;
    const char* mount = std::filesystem::exists("/sys/fs/cgroup/unified") ? "/sys/fs/cgroup/unified" : "/sys/fs/cgroup";
    cgroup = fmt::format("{}{}/runner-test-{}", mount, lines.substr(path, lines.find('\n', path) - path), ::getpid());
    if (::mkdir(cgroup.c_str(), 0755) != 0 || !std::filesystem::exists(cgroup + "/cgroup.kill")) {
      GTEST_SKIP() << "needs a cgroup v2 that it may divide";
    }
    ASSERT_TRUE(start_service().cgroups);
  }

  void TearDown() override {
    RunnerTest::TearDown();
    for (const std::string& inner : inner_cgroups()) ::rmdir(inner.c_str());
    ::rmdir(cgroup.c_str());
  }

  protocol::Hello start_service() {
    start_runner(fmt::format("echo $$ >'{}/cgroup.procs'", cgroup), "");
    // It listens before it moves into its leaf.
    EXPECT_TRUE(eventually([&] { return contents(cgroup + "/runner/cgroup.procs") == fmt::format("{}\n", runner); }));
    return reconnect();
  }

  std::vector<std::string> inner_cgroups() const {
    std::vector<std::string> paths;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator{cgroup, absent}) {
      if (entry.is_directory()) paths.push_back(entry.path());
    }
    return paths;
  }

  std::string cgroup;
};

TEST_F(Delegated, StopsAChildThatLeftTheSession) {
  const RunKey key = start(ShellText{"setsid sh -c 'trap \"\" TERM; echo $$; sleep 999' & wait"}, {.kill_grace = 50ms});
  const pid_t escaped = printed_pid(key);
  send(protocol::Signal{key});
  EXPECT_GT(await_end(key).cpu_time, 0s);
  EXPECT_FALSE(is_running(escaped));
}

TEST_F(Delegated, RemovesACgroupOnceItsLeftoversHaveGone) {
  const pid_t leftover = std::stoi(run(ShellText{"sleep 999 & echo $!"}).output_tail);
  EXPECT_EQ(run(Words{"true"}, {.environment_file = "/dev/null"}).exit_code, 0);
  ::kill(leftover, SIGKILL);
  EXPECT_TRUE(eventually([&] { return inner_cgroups().size() == 2; })) << "the runner's own and a spare";
}

TEST_F(Delegated, EndsWhatItsPredecessorLeft) {
  const pid_t escaped = printed_pid(start(ShellText{"setsid env -i sleep 999 & echo $!; wait"}));
  ::kill(runner, SIGKILL);
  await_runner_exit();
  start_service();
  EXPECT_FALSE(is_running(escaped));
}

TEST_F(Delegated, EnforcesALimitOrFailsTheLaunch) {
  const Ending ending = run(ShellText{"head -c 200M /dev/zero | tail"}, {.limits = {.memory = 32 << 20}});
  const bool enforceable = contents(cgroup + "/cgroup.controllers").find("memory") != std::string::npos;
  EXPECT_EQ(ending.reason, enforceable
                               ? "out of memory"
                               : "cannot enforce limits.memory: the runner's cgroup lacks the memory controller");
}

}  // namespace
}  // namespace schedulerd
