"""Each command of schedctl, as a user would type it."""

import json
import signal

import pytest

from harness import program
from terminal import Session

YEARLY = ("--cron", "0 0 1 1 *")


def names(jobs):
    return [job["name"] for job in jobs]


def gated(daemon, before, after):
    """A shell text that does `before`, and `after` once the file that is also returned exists."""
    gate = daemon.scratch / "gate"
    return f"{before}; until [ -e {gate} ]; do sleep 0.02; done; {after}", gate


@pytest.fixture
def ctl(daemon):
    return daemon.start().ctl


def test_add_list_inspect_and_remove(daemon, ctl):
    assert "schedctl add" in ctl("list").stdout
    added = ctl("add", "dump", *YEARLY, "--timeout", "2h", "--env", "A=1", "--env", "B=[2]", "--", "true")
    assert added.stdout.startswith("added dump: next run ")
    assert ctl("list").stdout.split()[:7] == ["JOB", "SCHEDULE", "STATE", "NEXT", "LAST", "OUTCOME", "dump"]
    definition = daemon.ctl_json("inspect", "dump")["definition"]
    assert (definition["timeout"], definition["environment"]) == ("2h", {"A": "1", "B": "[2]"})
    assert "January" in ctl("inspect", "dump").stdout
    assert "--replace" in ctl("add", "dump", *YEARLY, "--command", "false", status=1).stderr
    ctl("add", "dump", *YEARLY, "--command", "false", "--replace")
    assert 'did you mean "dump"?' in ctl("inspect", "dmup", status=1).stderr
    assert ctl("remove", "d*").stdout == "removed dump\n"
    assert ctl("list", "--json").stdout == "[]\n"


def test_add_takes_each_kind_of_field_as_an_option(daemon, ctl):
    ctl("add", "all", "--triggers", "[]", "--enabled", "false", "--nice", "-5", "--success-exit-codes", "0,1",
        "--wrapper", "ionice -c3", "--memory", "1GiB", "--retry", "3", "--environment-file", "secrets",
        "--inherit-environment", "--http", "http://localhost/", "--http-header", "Accept: a=b",
        "--http-header", "Host=c:1", cwd=daemon.scratch)
    assert daemon.ctl_json("export")["jobs"][0].items() >= {
        "triggers": [], "enabled": False, "nice": -5, "successExitCodes": [0, 1], "wrapper": ["ionice", "-c3"],
        "limits": {"memory": "1GiB"}, "retry": {"attempts": 3}, "environmentFile": f"{daemon.scratch}/secrets",
        "inheritEnvironment": True,
        "http": {"url": "http://localhost/", "headers": {"Accept": "a=b", "Host": "c:1"}}}.items()


def test_add_warns_that_a_relative_program_is_not_found_from_here(ctl):
    assert "--working-directory" in ctl("add", "a", *YEARLY, "--", "./backup").stderr
    assert "--working-directory" not in ctl("add", "b", *YEARLY, "--working-directory", ".", "--", "./backup").stderr


def test_add_reports_every_error(ctl):
    complaint = ctl("add", "x", "--cron", "61 * * * *", "--timeout", "30", "--", "true", status=1).stderr
    assert "cron" in complaint and "timeout" in complaint


def test_add_pins_down_a_time_of_day(daemon, ctl):
    ctl("add", "once", "--at", "02:30", "--zone", "Asia/Tokyo", "--", "true")
    assert daemon.ctl_json("next", "once")[0].endswith("T17:30:00Z")


def test_export_comes_back_through_add(ctl):
    ctl("add", "备份", *YEARLY, "--retry-attempts", "3", "--on-failure-mail", "root", "--", "echo", b"\xff")
    exported = ctl("export").stdout
    ctl("remove", "备份")
    ctl("add", "--file", "-", input=exported)
    assert ctl("export").stdout == exported


def test_pause_resume_and_reschedule(daemon, ctl):
    for name in "a", "b", "c":
        ctl("add", name, *YEARLY, "--tags", "night" if name != "c" else "day", "--", "true")
    assert "disk swap" in ctl("pause", "[a]", "--for", "2h", "--reason", "disk swap").stdout
    assert names(daemon.ctl_json("pause", "--tag", "night")) == ["a", "b"]
    assert [job["state"] for job in daemon.ctl_json("list")] == ["paused", "paused", "scheduled"]
    ctl("resume", "--all")
    assert {job["state"] for job in daemon.ctl_json("list")} == {"scheduled"}
    ctl("reschedule", "c", "--in", "10ms")
    daemon.wait_for("c", "succeeded")


@pytest.mark.parametrize("ending, status", [("true", 0), ("exit 23", 23), ("kill -USR1 $$", 128 + signal.SIGUSR1)])
def test_waiting_streams_the_output_and_takes_the_status(ctl, ending, status):
    command = f"echo out; echo err >&2; {ending}"
    ctl("add", "job", *YEARLY, "--command", command)
    assert ctl("run", "job", "--wait", status=status).stdout == "out\nerr\n"
    assert ctl("submit", "--wait", "--command", command, status=status).stdout == "out\nerr\n"
    run = ctl("submit", "--command", command).stdout.strip()
    assert json.loads(ctl("wait", run, "--json", status=status).stdout)["id"] == int(run)


def test_waiting_for_several_and_for_a_launch_that_fails(daemon, ctl):
    runs = [int(ctl("submit", "--command", f"exit {code}").stdout) for code in (0, 4, 5)]
    assert [record["exitCode"] for record in daemon.ctl_json("wait", *runs, status=4)] == [0, 4, 5]
    assert "/no/such" in ctl("submit", "--wait", "--", "/no/such", status=1).stderr
    assert "no run 999" in ctl("wait", 999, status=1).stderr


def test_words_and_output_are_bytes_and_the_directory_is_the_callers(daemon, ctl):
    words = [b"[ -f x ]", b"[a,b]", b"[]", b"", b"*", b"--json", b"--", b"\xff\x1b"]
    done = ctl("submit", "--name", "bytes", "--wait", "--", "printf", r"%s\0", *words, text=False)
    assert done.stdout == ctl("logs", "bytes", text=False).stdout == b"".join(word + b"\0" for word in words)
    assert ctl("submit", "--wait", "--", "pwd", cwd=daemon.scratch).stdout == f"{daemon.scratch}\n"


def test_a_key_gives_the_waiting_run_and_kill_cancels_it(daemon, ctl):
    first, second = (ctl("submit", "--in", "1h", "--key", "k", "--", "true").stdout for _ in range(2))
    assert first == second
    assert "killed" in ctl("kill", int(first)).stdout
    assert daemon.ctl_json("wait", int(first), status=1)["outcome"] == "killed"


def test_a_second_run_needs_force_and_kill_ends_both(daemon, ctl):
    ctl("add", "slow", *YEARLY, "--", "sleep", "999")
    ctl("run", "slow")
    assert "--force" in ctl("run", "slow", status=1).stderr
    ctl("run", "slow", "--force")
    assert [record["outcome"] for record in daemon.ctl_json("kill", "slow")] == ["killed", "killed"]


def test_a_batch_reports_bad_lines_and_keeps_the_rest(daemon, ctl):
    good = '{"command": "true"}'
    lines = [good, "", "{oops", '{"command": "true", "pool": "nope"}', "[]", '{"a":' * 31 + "1" + "}" * 31,
             '"' + "x" * 2**20 + '"', *[good + "\r"] * 2500, good]
    done = ctl("submit", "--batch", "--in", "1h", input="\n".join(lines), status=1)
    assert len(set(done.stdout.split())) == daemon.rpc("status")["waiting"] == 2502
    reported = [line.split(":")[1] for line in done.stderr.splitlines() if line.startswith("schedctl")]
    assert sorted(reported) == [f" line {number}" for number in range(3, 8)]
    assert daemon.ctl_json("submit", "--batch", input="") == []


def test_a_batch_can_wait_for_its_tasks(daemon, ctl):
    tasks = "".join(f'{{"command": "exit {code}"}}\n' for code in (0, 4, 5))
    records = daemon.ctl_json("submit", "--batch", "--wait", input=tasks, status=4)
    assert [record["exitCode"] for record in records] == [0, 4, 5]
    assert len(ctl("submit", "--batch", "--wait", input=tasks, status=4).stdout.split()) == 3
    ctl("submit", "--batch", "--wait", input='{"command": "true"}\n{oops', status=1)
    assert daemon.ctl_json("submit", "--batch", "--wait", input="") == []


def test_a_batch_does_not_wait_for_the_end_of_its_input(daemon, ctl):
    with Session(daemon, "submit", "--batch") as batch:
        batch.process.stdin.write(b'{"name": "early", "command": "true"}\n')
        batch.expect("\n")
        daemon.wait_for("early", "succeeded")


@pytest.mark.parametrize("filler", [0, 20_000])
def test_a_wait_survives_a_restart_and_repeats_nothing(daemon, filler):
    daemon.write_settings(history={"outputPerRun": "8KiB"})
    daemon.start()
    command, gate = gated(daemon, f"echo one; head -c {filler} /dev/zero; echo two", "echo three; exit 3")
    with Session(daemon, "submit", "--wait", "--command", command) as waiting:
        waiting.expect("two\n")
        before = waiting.seen.decode()
        daemon.kill()
        gate.touch()
        daemon.start()
        assert waiting.finish(status=3) == before + "three\n"


def test_logs_follows_a_job_to_the_end_of_its_run(daemon, ctl):
    command, gate = gated(daemon, "echo one", "echo two; exit 1")
    ctl("add", "job", *YEARLY, "--command", command)
    ctl("run", "job")
    with Session(daemon, "logs", "job", "--follow") as following:
        following.expect("one\n")
        gate.touch()
        assert following.finish() == "one\ntwo\n"
    assert daemon.ctl_json("logs", "job")["output"] == "one\ntwo\n"


def test_a_failure_shows_in_every_view(daemon, ctl):
    assert "No problems" in ctl("status").stdout
    ctl("add", "fine", "--fixed-rate", "1h", "--", "true")
    ctl("add", "broken", "--fixed-rate", "1h", "--command", "exit 7")
    daemon.wait_for("fine", "succeeded")
    daemon.wait_for("broken", "failed")
    assert names(daemon.ctl_json("list", "--failed")) == ["broken"]
    assert len(daemon.ctl_json("history", "--limit", "1", "--since", "1h")) == 1
    for view in ("list",), ("inspect", "broken"), ("history", "--failed"), ("why", "broken"):
        assert "failed, exit 7" in ctl(*view).stdout
    assert "broken" in ctl("status", status=1).stdout
    assert daemon.ctl_json("status", status=1)["problems"][0]["job"] == "broken"
    assert [row.split()[0] for row in ctl("timeline").stdout.splitlines()[1:3] if "X" in row] == ["broken"]
    assert 'job="broken"' in ctl("metrics").stdout


def test_reload_fails_while_a_file_is_broken(daemon, ctl):
    assert ctl("reload", "--dry-run").stdout == "no job would change\n"
    daemon.write_jobs({"name": "dump", "cron": "@yearly", "command": "true"})
    ctl("reload")
    assert "jobs.json" in ctl("remove", "dump", status=1).stderr
    daemon.write_jobs({"name": "dump", "cron": "@yearly", "command": "true", "timeout": 30})
    assert "timeout" in ctl("reload", status=1).stderr
    assert "invalid" in ctl("list").stdout


def test_events_are_printed_as_they_come(daemon, ctl):
    ctl("add", "tick", "--fixed-rate", "100ms", "--", "true")
    with Session(daemon, "events") as text, Session(daemon, "events", "--json") as objects:
        text.expect("succeeded")
        objects.expect("\n")
        assert json.loads(objects.seen.splitlines()[0])["job"] == "tick"


def test_ping_finds_the_socket_in_the_environment(daemon, ctl):
    ctl("add", "self", *YEARLY, "--", program("schedctl"), "ping", "--json")
    assert json.loads(ctl("run", "self", "--wait").stdout)["pid"] == daemon.pid
