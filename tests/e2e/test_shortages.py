"""Launches that lack descriptors or pids, or that hang, cost only their own runs."""

import os
import resource
import subprocess

from harness import as_user, needs_root, wait_until
from jobs import UNTIL_GATE, lines_of, manual, open_gate, start_in_scratch

TICK = {"name": "tick", "fixedRate": "50ms", "command": ["true"]}


def ticks_on(daemon):
    daemon.wait_for("tick", "succeeded", len(daemon.history("tick", "succeeded")) + 3)


def descriptors_of(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def test_a_runner_out_of_descriptors_fails_launches_and_keeps_its_runs(daemon):
    start_in_scratch(daemon, manual(UNTIL_GATE, overlap="allow", maxInstances=100))
    idle = descriptors_of(daemon.runner_pid())
    resource.prlimit(daemon.runner_pid(), resource.RLIMIT_NOFILE, (72, 72))
    runs = [daemon.rpc("run", job="job")["id"] for _ in range(12)]
    assert "Too many open files" in daemon.wait_for("job", "launchFailed")[0]["reason"]

    daemon.restart()
    open_gate(daemon)
    assert {record["outcome"] for record in daemon.rpc("wait", runs=runs)} == {"succeeded", "launchFailed"}
    assert daemon.run("job")["outcome"] == "succeeded"
    wait_until(lambda: descriptors_of(daemon.runner_pid()) == idle, "the runner to close what the runs held")


def test_a_daemon_out_of_descriptors_runs_and_records_its_jobs(daemon):
    start_in_scratch(daemon, {**TICK, "command": "echo $SCHEDULERD_RUN >> runs"})
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with daemon.connect() as client:
        client.send("ping")
        runs = lines_of(daemon, "runs", len(lines_of(daemon, "runs")) + 5)
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)
        assert client.result()["pid"] == daemon.pid
    assert {record["outcome"] for record in daemon.rpc("wait", runs=[int(run) for run in runs])} == {"succeeded"}


@needs_root
def test_without_pids_launches_fail_and_the_schedule_goes_on(new_daemon):
    daemon = new_daemon(user=54322)
    start_in_scratch(daemon, TICK)

    def allow_processes(count):
        subprocess.run(["prlimit", f"--pid={daemon.runner_pid()}", f"--nproc={count}:"], check=True, **as_user(54322))

    allow_processes(1)
    for record in daemon.wait_for("tick", "launchFailed", 3):
        assert record["reason"] == "cannot start a process: Resource temporarily unavailable"
    allow_processes(100)
    ticks_on(daemon)


def test_launches_that_hang_before_exec_hold_up_nobody_and_can_be_ended(daemon):
    fifo = str(daemon.scratch / "fifo")
    os.mkfifo(fifo)
    start_in_scratch(daemon, TICK, manual(["true"], "hangs", environmentFile=fifo, overlap="allow", maxInstances=30),
                     manual(["true"], "times-out", environmentFile=fifo, timeout="200ms"))
    for _ in range(30):
        daemon.rpc("run", job="hangs")
    record = daemon.run("times-out")
    assert (record["outcome"], record["reason"]) == ("timedOut", "it hung before it reached its program")
    ticks_on(daemon)

    daemon.kill()
    ticks_on(daemon.start())
    assert [record["outcome"] for record in daemon.rpc("kill", job="hangs")] == ["killed"] * 30
