"""The daemon runs jobs, whatever other jobs do and whatever happens to the daemon."""

import contextlib
import fcntl
import os
import signal
import socket
import stat
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from harness import PATIENCE, Refused, instant, is_alive, needs_root, program, wait_until

TICK = timedelta(milliseconds=100)


def gated(daemon, name="long", **fields):
    """A job that notes each start, and ends with status 7 once the file "gate" exists."""
    script = "echo $$ >> starts; echo before; until [ -e gate ]; do sleep 0.05; done; echo after; exit 7"
    return {"name": name, "command": script, "workingDirectory": str(daemon.scratch), "triggers": [], **fields}


def started_pids(daemon):
    starts = daemon.scratch / "starts"
    return wait_until(lambda: starts.exists() and [int(pid) for pid in starts.read_text().split()], "a start")


def has_open(pid, path):
    with contextlib.suppress(FileNotFoundError):
        return any(link.readlink() == path for link in Path(f"/proc/{pid}/fd").iterdir())


def assert_each_tick_ran(records):
    ran = [record for record in records if record["outcome"] in ("succeeded", "running")]
    assert ran == records
    dues = [instant(record["due"]) for record in records]
    assert all(abs(later - earlier - TICK) < TICK / 10 for earlier, later in zip(dues, dues[1:]))


def test_jobs_that_fail_are_missing_or_hang_stay_scheduled_and_harm_no_other(daemon):
    daemon.write_jobs(
        {"name": "fails", "fixedRate": "100ms", "command": "echo no space left; exit 23"},
        {"name": "missing", "fixedRate": "100ms", "command": ["/no/such/program"]},
        {"name": "hangs", "fixedRate": "100ms", "command": ["sleep", "999"]},
        {"name": "steady", "fixedRate": "100ms", "command": ["true"], "overlap": "allow", "maxInstances": 100,
         "misfire": "all", "initialDelay": "1s"})
    daemon.start()

    assert daemon.wait_for("fails", "failed", 20)[0]["exitCode"] == 23
    assert "/no/such/program" in daemon.wait_for("missing", "launchFailed", 20)[0]["reason"]
    steady = daemon.wait_for("steady", "succeeded", 20)
    assert_each_tick_ran([record for record in daemon.history("steady") if record["id"] <= steady[9]["id"]])
    assert all(instant(record["started"]) >= instant(record["due"]) for record in steady)
    assert len(daemon.history("hangs", "running")) == 1
    assert all(job["next"] for job in daemon.rpc("list"))
    assert {problem["job"] for problem in daemon.rpc("status")["problems"]} >= {"fails", "missing"}
    assert any("fails" in line and "exit 23" in line and "no space left" in line for line in daemon.log().splitlines())


@pytest.mark.parametrize("stage", ["load", "plan", "admit", "launch", "finish", "react"])
def test_an_exception_is_recorded_on_its_job_and_all_jobs_go_on(new_daemon, stage):
    daemon = new_daemon(executable="faulty_daemon")
    fault = daemon.scratch / "fault"
    fault.touch()
    daemon.write_jobs(*({"name": name, "fixedRate": "100ms", "command": ["true"]} for name in ("victim", "other")))
    daemon.start(env={"FAULT_JOB": "victim", "FAULT_STAGE": stage, "FAULT_FILE": str(fault)})

    problems = wait_until(lambda: [p for p in daemon.rpc("status")["problems"] if "injected fault" in p["message"]])
    assert {problem["job"] for problem in problems} == {"victim"}
    daemon.wait_for("other", "succeeded", 5)
    fault.unlink()
    daemon.wait_for("victim", "succeeded", len(daemon.history("victim", "succeeded")) + 3)


def test_fixed_rate_counts_from_start_to_start_and_fixed_delay_from_the_end(daemon):
    daemon.write_jobs({"name": "rate", "fixedRate": "600ms", "command": ["sleep", "0.2"]},
                      {"name": "delay", "fixedDelay": "600ms", "command": ["sleep", "0.2"]})
    daemon.start()

    rate = daemon.wait_for("rate", "succeeded", 3)
    for record in rate[1:]:
        periods = (instant(record["due"]) - instant(rate[0]["due"])) / (6 * TICK)
        assert periods == pytest.approx(round(periods), abs=0.01)
    delay = daemon.wait_for("delay", "succeeded", 3)
    for last, following in zip(delay, delay[1:]):
        assert (instant(following["due"]) - instant(last["finished"])) / TICK == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize("ends_meanwhile", [False, True])
@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_run_outlives_the_daemon_and_is_recorded_once(daemon, how, ends_meanwhile):
    daemon.write_jobs(gated(daemon, triggers=[{"fixedRate": "1h"}]))
    daemon.start()
    [pid] = started_pids(daemon)

    getattr(daemon, how)()
    assert is_alive(pid)
    if not ends_meanwhile:
        daemon.start()
        assert daemon.rpc("inspect", job="long")["state"] == "running"
    (daemon.scratch / "gate").touch()
    if ends_meanwhile:
        wait_until(lambda: not is_alive(pid))
        daemon.start()

    [record] = daemon.wait_for("long", "failed")
    assert record["exitCode"] == 7
    assert daemon.history("long") == [record]
    assert daemon.output(job="long") == b"before\nafter\n"
    assert started_pids(daemon) == [pid]


def test_what_was_acknowledged_survives_kill_9(daemon):
    daemon.write_jobs({"name": "filed", "fixedRate": "1h", "command": ["true"]})
    daemon.start()
    daemon.wait_for("filed", "succeeded")
    phase = instant(daemon.rpc("inspect", job="filed")["next"])
    daemon.rpc("add", job={"name": "added", "cron": "0 0 1 1 *", "command": ["true"]})
    daemon.rpc("pause", jobs=["added"], reason="new disks")
    task = daemon.rpc("submit", task={"command": ["true"], "in": "1h"})

    daemon.kill()
    daemon.start()

    assert abs(instant(daemon.rpc("inspect", job="filed")["next"]) - phase) < TICK
    assert len(daemon.history("filed")) == 1
    assert daemon.rpc("inspect", job="added")["pause"]["reason"] == "new disks"
    assert [record["id"] for record in daemon.history("submit", "waiting")] == [task["id"]]


def test_no_due_time_starts_twice_however_often_the_daemon_is_killed(daemon):
    starts = daemon.scratch / "starts"
    daemon.write_jobs(*({"name": f"job{n}", "fixedRate": "30ms", "command": f"echo $SCHEDULERD_JOB $SCHEDULERD_RUN "
                         f"$SCHEDULERD_DUE >> {starts}"} for n in range(3)))
    starts.touch()
    for _ in range(8):
        daemon.start()
        enough = starts.stat().st_size + 200
        wait_until(lambda: starts.stat().st_size > enough)
        daemon.kill()
    daemon.start()
    daemon.rpc("pause", all=True)
    wait_until(lambda: daemon.rpc("status")["running"] == 0)

    lines = [line.split() for line in starts.read_text().splitlines()]
    assert len({(job, due) for job, _, due in lines}) == len(lines)
    wait_until(lambda: not daemon.history(outcome="running"))
    assert sorted(int(run) for _, run, _ in lines) == [record["id"] for record in daemon.history(outcome="succeeded")]


def test_a_dead_runner_is_replaced_and_its_run_is_lost(daemon):
    daemon.write_jobs(gated(daemon), {"name": "tick", "fixedRate": "100ms", "command": ["true"]})
    daemon.start()
    daemon.rpc("run", job="long")
    [pid] = started_pids(daemon)

    os.kill(daemon.runner_pid(), signal.SIGKILL)

    daemon.wait_for("long", "lost")
    wait_until(lambda: not is_alive(pid))
    daemon.wait_for("tick", "succeeded", len(daemon.history("tick", "succeeded")) + 3)


def test_a_second_daemon_on_the_same_state_or_socket_is_refused(daemon):
    daemon.start()

    def second(state, path):
        return subprocess.run([program("schedulerd"), "--config-dir", daemon.config_dir, "--state-dir", state,
                               "--socket", path], capture_output=True, text=True, timeout=PATIENCE)

    same_state = second(daemon.state_dir, daemon.scratch / "other.sock")
    assert same_state.returncode == 1 and "already running" in same_state.stderr
    same_socket = second(daemon.scratch / "state", daemon.socket)
    assert same_socket.returncode == 1 and "listens there" in same_socket.stderr
    assert daemon.rpc("ping")["pid"] == daemon.pid
    assert stat.S_IMODE(daemon.state_dir.stat().st_mode) == 0o700


def test_a_daemon_waits_a_moment_for_one_that_is_dying(daemon):
    daemon.state_dir.mkdir()
    lock = os.open(daemon.state_dir, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    daemon.launch()
    wait_until(lambda: has_open(daemon.pid, daemon.state_dir))
    os.close(lock)
    daemon.wait_for_answer()


def test_a_corrupt_store_is_left_untouched(daemon):
    daemon.start().stop()
    store = daemon.state_dir / "schedulerd.db"
    store.write_bytes(b"not a database" * 1000)

    daemon.launch()

    assert daemon.wait() == 1
    assert str(store) in daemon.log()
    assert store.read_bytes() == b"not a database" * 1000


@needs_root
def test_jobs_run_on_through_a_full_disk_while_commands_are_refused(daemon):
    ticks = daemon.scratch / "ticks"
    daemon.write_jobs({"name": "tick", "fixedRate": "100ms", "command": f"echo $SCHEDULERD_RUN >> {ticks}"})
    daemon.state_dir.mkdir()
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
    if subprocess.run(["unshare", "-m", "sh", "-c", mount, daemon.state_dir, "true"]).returncode != 0:
        pytest.skip("cannot mount")
    daemon.start(wrapper=["unshare", "-m", "sh", "-c", mount, daemon.state_dir])
    filler = Path(f"/proc/{daemon.pid}/root{daemon.state_dir}/filler")
    with pytest.raises(OSError):
        filler.write_bytes(bytes(9 << 20))

    for number in range(10000):
        try:
            daemon.rpc("add", job={"name": f"extra{number}", "triggers": [], "command": ["true"]})
        except Refused:
            break
    assert not daemon.rpc("list", jobs=["*"])[number + 1:]
    assert "store" in {problem["kind"] for problem in daemon.rpc("status")["problems"]}
    with pytest.raises(Refused, match="not done"):
        daemon.rpc("pause", jobs=["tick"])
    enough = len(ticks.read_text().split()) + 5 if ticks.exists() else 5
    runs = wait_until(lambda: ticks.exists() and (runs := ticks.read_text().split())[enough:] and runs)

    filler.unlink()
    wait_until(lambda: {int(run) for run in runs} <= {record["id"] for record in daemon.history("tick", "succeeded")})
    daemon.rpc("pause", jobs=["tick"])


def test_a_log_that_nobody_reads_holds_up_nothing(daemon):
    daemon.write_jobs({"name": "tick", "fixedRate": "20ms", "command": "echo oops; false"})
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as log:
        os.set_blocking(writing, False)
        while log.write(bytes(4096)):
            pass
        os.set_blocking(writing, True)
        daemon.start(stderr=log)
        daemon.wait_for("tick", "failed", 10)
        daemon.stop()


def test_systemd_is_told_of_readiness_reloads_and_life(daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(daemon.scratch / "notify"))
        manager.settimeout(PATIENCE)

        def hear(text):
            while text not in manager.recv(4096).decode():
                pass

        daemon.launch(env={"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "400000"})
        hear("READY=1")
        assert daemon.rpc("ping")
        hear("WATCHDOG=1")
        daemon.process.send_signal(signal.SIGHUP)
        hear("RELOADING=1")
        hear("READY=1")
        daemon.process.terminate()
        hear("STOPPING=1")
    assert daemon.wait() == 0
    assert not daemon.socket.exists()


@pytest.mark.parametrize("user", [None, pytest.param(54321, marks=needs_root)])
def test_in_a_container_jobs_inherit_and_print_and_end_with_the_daemon(new_daemon, user):
    daemon = new_daemon(user=user)
    daemon.write_jobs({"name": "app", "fixedRate": "1h", "killGrace": "200ms",
                       "command": "trap '' TERM; echo $GREETING; sleep 999"})
    daemon.start("--container", env={"GREETING": "hello"})
    wait_until(lambda: b"app: hello\n" in daemon.stdout())

    daemon.stop()

    assert not daemon.job_pids()
    daemon.start()
    assert [record["outcome"] for record in daemon.history("app")] == ["killed"]


@needs_root
def test_each_start_of_a_container_is_a_boot_but_a_restart_is_not(daemon):
    as_pid_1 = ["unshare", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*as_pid_1, "true"]).returncode != 0:
        pytest.skip("cannot make namespaces")
    daemon.write_jobs({"name": "boot", "onBoot": True, "command": ["true"]})
    daemon.start().wait_for("boot", "succeeded")
    daemon.restart()
    assert len(daemon.history("boot")) == 1
    daemon.stop()
    wait_until(lambda: not daemon.runner_pid())

    daemon.start("--container", wrapper=as_pid_1)
    assert daemon.rpc("ping")["pid"] == 1
    daemon.wait_for("boot", "succeeded", 2)
    os.kill(int(Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text()), signal.SIGTERM)
    assert daemon.wait() == 0


def test_a_bad_option_is_a_usage_error():
    done = subprocess.run([program("schedulerd"), "--log-level", "loud"], capture_output=True, text=True)
    assert done.returncode == 2 and "loud" in done.stderr
