"""What becomes of a job's processes, seen through the real daemon."""

import base64
import json
import os
import pwd
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import is_alive, needs_root, wait_until
from jobs import manual

SECRET = "hunter2-7c1e"


def run_once(daemon, command, start=None, **fields):
    """The record and the output of a job that is run by hand."""
    daemon.write_jobs(manual(command, **fields))
    daemon.start(**(start or {}))
    record = daemon.run("job")
    return record, daemon.output(run=record["id"])


def printed_pid(daemon, record):
    return int(wait_until(lambda: daemon.output(run=record["id"]), "the job to print a pid"))


@pytest.mark.parametrize("command", ["sleep 999; true", "trap '' TERM; sleep 999; true",
                                     "(trap '' TERM; sleep 999) & wait"])
def test_a_timeout_leaves_no_descendant(daemon, command):
    record, _ = run_once(daemon, command, timeout="500ms", killGrace="200ms")
    assert record["outcome"] == "timedOut"
    assert daemon.job_pids() == []


def test_a_run_ends_with_its_main_process_and_leftovers_go_on(daemon):
    record, _ = run_once(daemon, "(until [ -e go ]; do sleep 0.02; done; echo done && touch sent) &",
                         workingDirectory=str(daemon.scratch))
    assert record["outcome"] == "succeeded"
    (daemon.scratch / "go").touch()
    wait_until((daemon.scratch / "sent").exists)


def test_leftovers_can_be_killed(daemon):
    record, output = run_once(daemon, "sleep 999 & echo $!", leftovers="kill")
    assert record["outcome"] == "succeeded"
    assert not is_alive(int(output))


def test_a_flood_is_cut_and_keeps_its_exit_code(daemon):
    record, output = run_once(daemon, "echo first; head -c 256M /dev/zero; echo last; exit 3")
    assert (record["exitCode"], record["outputBytes"]) == (3, 2**28 + 11)
    assert output.replace(b"\0", b"") == b"first\n\n[schedulerd: %d bytes cut]\nlast\n" % (2**28 + 11 - 2**20)
    assert sum(path.stat().st_size for path in (daemon.state_dir / "output").iterdir()) < 2**20 + 4096


def test_a_missing_program_is_named_and_stays_scheduled(daemon):
    daemon.write_jobs({"name": "job", "fixedDelay": "50ms", "command": ["/no/such/program"]})
    for record in daemon.start().wait_for("job", "launchFailed", 4):
        assert record["reason"] == 'cannot execute "/no/such/program": No such file or directory'


def test_a_pipeline_fails_when_its_first_command_does(daemon):
    record, _ = run_once(daemon, "(exit 9) | cat")
    assert (record["outcome"], record["exitCode"]) == ("failed", 9)


def test_a_run_by_hand_beside_a_live_one_needs_force(daemon):
    daemon.write_jobs({"name": "job", "cron": "* * * * * *", "command": "sleep 999"})
    daemon.start().wait_for("job", "running")
    assert "--force" in daemon.ctl("run", "job", status=1).stderr
    daemon.ctl("run", "job", "--force")
    daemon.wait_for("job", "running", 2)


def test_a_hook_that_hangs_times_out_and_does_not_pile_up(daemon):
    hook = {"command": f"exec flock -n {daemon.scratch}/lock sleep 999", "timeout": "300ms"}
    daemon.write_jobs({"name": "job", "fixedRate": "50ms", "command": "false", "onFailure": hook})
    daemon.start()

    def hook_outcomes():
        return [record["outcome"] for record in daemon.history() if record["cause"] == "hook"]

    wait_until(lambda: hook_outcomes().count("timedOut") >= 2)
    assert "failed" not in hook_outcomes(), "one hook met another's lock"
    assert "hook" in {problem["kind"] for problem in daemon.ctl_json("status", status=1)["problems"]}


def test_a_child_inherits_nothing_of_the_daemons(daemon):
    def soil():
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE, (777, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        os.umask(0o077)

    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -f2; ls /proc/self/fd; ulimit -n; umask; echo ${STRAY-no}"
    with open(daemon.scratch / "open", "w") as stray:
        start = {"preexec_fn": soil, "pass_fds": [stray.fileno()], "env": {"STRAY": "yes"}}
        _, output = run_once(daemon, script, start)
    assert output.decode().split() == ["0" * 16, "0" * 16, "0", "1", "2", "3", "777", "0022", "no"]


def test_a_run_is_told_about_itself(daemon):
    record, output = run_once(daemon, ["env"])
    variables = dict(line.split("=", 1) for line in output.decode().splitlines())
    assert "/usr/local/sbin" in variables["PATH"].split(":")
    assert {name for name in variables if not name.startswith("SCHEDULERD_")} == {
        "HOME", "USER", "LOGNAME", "SHELL", "LANG", "PATH"}
    assert [variables["SCHEDULERD_" + name] for name in ("JOB", "RUN", "DUE", "ATTEMPT", "SOCKET")] == [
        "job", str(record["id"]), record["due"], "1", str(daemon.socket)]


def test_the_daemons_environment_can_be_inherited(daemon):
    assert run_once(daemon, "echo $KEPT", {"env": {"KEPT": "yes"}}, inheritEnvironment=True)[1] == b"yes\n"


@needs_root
def test_a_job_runs_as_its_user_and_group(daemon):
    _, output = run_once(daemon, "id -un; id -gn; echo $HOME", user="nobody", group="daemon")
    assert output.decode().split() == ["nobody", "daemon", pwd.getpwnam("nobody").pw_dir]


@needs_root
def test_each_run_of_a_rush_has_its_own_account_as_it_then_is(daemon):
    groups = daemon.scratch / "group"
    groups.write_text("daemon:x:1:\nfirst:x:7001:nobody\n")
    mounted = ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc/group && exec "$@"', groups]
    if subprocess.run([*mounted, "true"]).returncode != 0:
        pytest.skip("cannot mount")
    accounts = [{"user": "nobody"}, {"user": "nobody", "group": "daemon"}, {"user": "daemon"}]
    daemon.write_jobs({**manual("true"), "name": "signal"}, *(
        {"name": f"job{index}", "after": "signal", "command": "id -u; id -G", **accounts[index % 3]}
        for index in range(90)))
    daemon.start(wrapper=mounted)

    def rush(count):
        daemon.run("signal")
        records = [max(daemon.wait_for(f"job{index}", "succeeded", count), key=lambda record: record["id"])
                   for index in range(90)]
        return [set(daemon.output(run=record["id"]).decode().split()) for record in records]

    assert rush(1) == [{"65534", "7001"}, {"65534", "1", "7001"}, {"1"}] * 30
    groups.write_text("daemon:x:1:\nsecond:x:7002:daemon\n")
    assert rush(2) == [{"65534"}, {"65534", "1"}, {"1", "7002"}] * 30


@needs_root
def test_an_unprivileged_daemon_cannot_run_a_job_as_root(new_daemon):
    record, _ = run_once(new_daemon(user="nobody"), ["true"], user="root")
    assert (record["outcome"], record["reason"]) == (
        "launchFailed", 'cannot become user "root": Operation not permitted')


@needs_root
def test_a_container_runs_under_a_uid_without_a_name(new_daemon):
    daemon = new_daemon(user=54321)
    daemon.write_jobs(manual("echo $(id -u) $KEPT"))
    daemon.start("--container", env={"KEPT": "yes"}).run("job")
    wait_until(lambda: b"job: 54321 yes\n" in daemon.stdout())


def test_a_secret_reaches_the_job_and_nothing_else(daemon):
    secrets = daemon.write(daemon.scratch / "secrets", f"TOKEN={SECRET}\n")
    daemon.write_jobs(manual('echo "${#TOKEN}"; sleep 999', environmentFile=str(secrets)))
    record = daemon.start().rpc("run", job="job")
    assert printed_pid(daemon, record) == len(SECRET)
    seen = [Path(f"/proc/{pid}/cmdline").read_bytes() for pid in (daemon.pid, daemon.runner_pid(), *daemon.job_pids())]
    daemon.rpc("kill", job="job")
    daemon.write(secrets, f"TOKEN {SECRET}\n")
    assert "line 1" in daemon.run("job")["reason"]

    seen += [json.dumps([daemon.history(), daemon.rpc("export"), daemon.rpc("inspect", job="job")]).encode()]
    seen += [daemon.log().encode(), *(path.read_bytes() for path in daemon.state_dir.rglob("*") if path.is_file())]
    assert not [text for text in seen if SECRET.encode() in text]


def test_bytes_that_are_not_utf8_pass_through(daemon):
    odd = b"caf\xe9\xff"
    folder = os.fsencode(daemon.scratch) + b"/" + odd
    os.mkdir(folder)
    command = ["sh", "-c", 'printf "%s %s" "$0" "$PWD"; exit 1', {"base64": base64.b64encode(odd).decode()}]
    record, output = run_once(daemon, command, workingDirectory={"base64": base64.b64encode(folder).decode()})
    assert (record["exitCode"], output) == (1, odd + b" " + folder)
