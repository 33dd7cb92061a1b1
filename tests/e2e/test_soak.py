"""Many runs, with reloads all the while. SOAK_RUNS says how many; with -s, each measurement is printed."""

import contextlib
import os
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness import program, wait_until

RUNS = int(os.environ.get("SOAK_RUNS", 600))
STAGES = 4 if RUNS < 100_000 else 10
KEPT = 10 if RUNS < 100_000 else 1000
CGROUPS = next((path for path in map(Path, ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"])
                if (path / "cgroup.subtree_control").exists()), None)

STEADY = [
    *({"name": f"quiet{number}", "fixedDelay": "1ms", "command": ["true"]} for number in range(6)),
    {"name": "pooled", "fixedDelay": "1ms", "pool": "one", "command": ["echo", "words"]},
    {"name": "follower", "after": "pooled", "pool": "one", "command": ["true"]},
    {"name": "failing", "fixedDelay": "20ms", "command": ["false"], "retry": {"attempts": 2, "delays": "1ms"},
     "onFailure": {"command": ["true"]}},
]


@pytest.fixture
def cgroup(daemon):
    """Starts the runner in a cgroup of its own, as its unit does. Gives None where we may not make one."""
    if not CGROUPS or not os.access(CGROUPS, os.W_OK):
        yield None
        return
    path = CGROUPS / daemon.root.name
    path.mkdir()
    daemon.state_dir.mkdir()
    runner = subprocess.Popen([program("schedulerd-runner"), "--state-dir", daemon.state_dir], env=frugal(daemon),
                              preexec_fn=lambda: (path / "cgroup.procs").write_text("0"))
    wait_until((path / "runner").exists, "the runner to take over its cgroup")
    yield path
    (path / "cgroup.kill").write_text("1")
    runner.wait()
    wait_until(lambda: "populated 0" in (path / "cgroup.events").read_text(), "the cgroup to empty")
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


def frugal(daemon):
    """An environment in which AddressSanitizer does not hoard what is freed."""
    environment = daemon.environment()
    return {**environment, "ASAN_OPTIONS": environment["ASAN_OPTIONS"] + ":quarantine_size_mb=0"}


def finished_runs(daemon):
    text = daemon.rpc("metrics")["text"]
    return sum(map(int, re.findall(r'^schedulerd_job_runs_total.*"(?:succeeded|failed)"} (\d+)$', text, re.MULTILINE)))


def churn(daemon, turn):
    """One job comes, one changes and one goes, and a task passes through."""
    daemon.write_jobs({"name": f"passing{turn}", "fixedRate": "1h", "command": ["echo", "words"]},
                      {"name": "changing", "cron": f"{turn % 60} * * * *", "command": ["true"]}, file="churn.json")
    daemon.rpc("reload")
    task = daemon.rpc("submit", task={"command": ["sleep", "0.25" if RUNS >= 100_000 else "0.02"], "key": str(turn)})
    daemon.rpc("wait", runs=[task["id"]])


def measure_at_rest(daemon, cgroup):
    def memory(pid):
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])

    daemon.rpc("pause", all=True)
    wait_until(lambda: not any(daemon.rpc("status")[count] for count in ("running", "waiting")), "all runs to end")
    wait_until(lambda: len(os.listdir(daemon.state_dir / "output")) <= KEPT + 1, "output to be pruned")
    pids = daemon.pid, daemon.runner_pid()
    with contextlib.closing(sqlite3.connect(f"file:{daemon.state_dir}/schedulerd.db?mode=ro", uri=True)) as store:
        [[store_bytes]] = store.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    figures = {
        "daemon KiB": memory(pids[0]),
        "runner KiB": memory(pids[1]),
        "descriptors": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids),
        "cgroups": len(list(cgroup.glob("run-*"))) if cgroup else 0,
        "store KiB": store_bytes // 1024,
        "log KiB": (daemon.state_dir / "schedulerd.db-wal").stat().st_size // 1024,
        "files": sum(len(files) for _, _, files in os.walk(daemon.state_dir)),
    }
    daemon.rpc("resume", all=True)
    return figures


def test_memory_descriptors_cgroups_and_disk_level_off(daemon, cgroup):
    daemon.write_settings(pools={"one": {"limit": 1}}, history={"runsPerJob": KEPT, "keep": "1s"})
    daemon.write_jobs(STEADY)
    daemon.start(env=frugal(daemon))
    stages, reloads = [], 0
    for stage in range(1, STAGES + 1):
        while (runs := finished_runs(daemon)) < RUNS * stage // STAGES:
            churn(daemon, reloads := reloads + 1)
        stages.append(measure_at_rest(daemon, cgroup))
        print(f"{runs} runs, {reloads} reloads: {stages[-1]}", flush=True)

    early = {name: max(stage[name] for stage in stages[:STAGES // 2]) for name in stages[0]}
    # The share is for a sanitizer, whose own tables fill slowly.
    slack = {"daemon KiB": max(1024, early["daemon KiB"] // 5), "runner KiB": max(256, early["runner KiB"] // 5),
             "descriptors": 3, "cgroups": 1, "store KiB": 256, "files": 3}
    for name, allowed in slack.items():
        assert stages[-1][name] <= early[name] + allowed, name
    assert stages[-1]["log KiB"] <= 16 << 10
    assert [problem["job"] for problem in daemon.rpc("status")["problems"]] == ["failing"]
    assert not cgroup or not daemon.rpc("status")["notes"]
