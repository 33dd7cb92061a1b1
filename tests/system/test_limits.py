"""What cgroups add under systemd: limits, and kills that nothing escapes."""

import pytest


def run_once(guest, name, **fields):
    guest.save_job(name, triggers=[], **fields)
    guest.execute(f"schedctl run {name} --wait")
    [record] = guest.history(name)
    return record


def test_a_job_over_its_memory_limit_is_ended_alone(guest):
    runner = guest.unit("schedulerd-runner", "MainPID")
    record = run_once(guest, "greedy", command=["tail", "/dev/zero"], limits={"memory": "32MiB"})
    assert record["outcome"] == "failed"
    assert "memory" in record["reason"]
    assert 16 << 20 < record["peakMemoryBytes"] < 40 << 20
    assert guest.unit("schedulerd-runner", "MainPID") == runner


def test_a_job_cannot_have_more_tasks_than_its_limit(guest):
    count_forks = "my $n = 0; while ($n < 20 and defined(my $pid = fork)) { $pid or sleep 999; $n++ } print $n"
    run_once(guest, "prolific", command=["perl", "-e", count_forks], limits={"tasks": 5}, leftovers="kill")
    assert guest.sh("schedctl logs prolific") == "4"


def test_a_job_is_throttled_to_its_cpu_limit(guest):
    run_once(guest, "busy", limits={"cpu": 0.25}, command=(
        "cd /sys/fs/cgroup/$(cut -d: -f3 /proc/self/cgroup); "
        "until grep -q '^nr_throttled [1-9]' cpu.stat; do :; done; cat cpu.max"))
    quota, period = map(int, guest.sh("schedctl logs busy").split())
    assert quota / period == 0.25


def test_cpu_time_and_peak_memory_cover_processes_that_nobody_waited_for(guest):
    work = 'my $x = "x" x $ARGV[0]; 1 while (times)[0] < 1; exec "touch", "/run/worked"'
    record = run_once(guest, "measured", command=(
        f"setsid --fork perl -e '{work}' {40 << 20}; until test -e /run/worked; do sleep 1; done"))
    assert record["outcome"] == "succeeded"
    assert record["cpuSeconds"] >= 1
    assert 40 << 20 < record["peakMemoryBytes"] < 120 << 20


def test_a_limit_that_cannot_be_enforced_fails_the_launch(container):
    if "memory" in container.sh("cat /sys/fs/cgroup/cgroup.controllers"):
        pytest.skip("this host gives the container a memory controller")
    record = run_once(container, "bounded", command="true", limits={"memory": "32MiB"})
    assert record["outcome"] == "launchFailed"
    assert "memory" in record["reason"]


@pytest.mark.parametrize("name, command", {
    "plain": "sleep 999; true",
    "deaf": "trap '' TERM; sleep 999; true",
    "detached": "setsid sleep 999 & wait",
    "deaf-and-detached": "trap '' TERM; setsid sleep 999 & wait",
}.items())
def test_a_timeout_leaves_no_descendant(guest, name, command):
    assert run_once(guest, name, command=command, timeout="3s", killGrace="1s")["outcome"] == "timedOut"
    assert not guest.holds("pgrep --exact sleep")


def test_leftovers_stay_by_default_and_cgroups_do_not_pile_up(guest):
    assert run_once(guest, "forks", command="setsid sleep 999 & sleep 1")["outcome"] == "succeeded"
    guest.sh("systemctl restart schedulerd; kill $(pgrep --exact sleep)")
    spares = 1
    guest.wait_until(f"test $(ls /sys/fs/cgroup/system.slice/schedulerd-runner.service | grep -c ^run-) -le {spares}")
