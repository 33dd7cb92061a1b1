"""What all commands of schedctl share, and those that need no daemon."""

import json
import re
import signal
import socket
import subprocess
import unicodedata
from pathlib import Path

import pytest

from harness import PATIENCE, needs_root, program
from terminal import Session

SOURCE = Path(__file__).parents[2]
HOURLY = {"name": "clean", "fixedRate": "1h", "command": "true"}
UTC = {"TZ": "UTC"}


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


def test_without_a_daemon_it_says_how_to_start_one(daemon):
    done = daemon.ctl("list", status=3)
    assert "systemctl start schedulerd" in done.stderr and done.stdout == ""


@needs_root
def test_a_stranger_is_told_who_may_get_in(daemon):
    assert '"access"' in daemon.start().ctl("list", user="nobody", status=1).stderr


@pytest.mark.parametrize("line, complaint", [
    ("", "usage"), ("histroy", 'did you mean "history"?'), ("list --faild", 'did you mean "--failed"?'),
    ("inspect", "usage: schedctl inspect JOB"), ("pause", "no job is named"), ("wait dump", "number of a run"),
    ("pause a --for 1h --until 02:30", "does not go with"), ("history --limit -1", "whole number"),
    ("add a --cron @daily", "nothing to run"), ("submit ls", 'put "--" before'), ("next 0 9 1 1 1", "quotes")])
def test_wrong_usage_exits_with_2(daemon, line, complaint):
    assert complaint in daemon.ctl(*line.split(), status=2).stderr


def test_each_command_has_help_and_is_in_the_manual(daemon):
    commands = [line.split("\t")[0] for line in daemon.ctl("complete", "--", "").stdout.splitlines()]
    manual = (SOURCE / "docs/commands.md").read_text()
    assert len(commands) > 20
    for command in commands:
        assert f"schedctl {command}" in daemon.ctl(command, "--help").stdout.partition("Example")[2]
        assert re.search(rf"(### |`|`schedctl ){command}\b", manual)


def test_next(daemon):
    arguments = ("next", "30 2 * * *", "--zone", "europe/berlin", "--from", "2027-03-27", "--count", "2")
    assert daemon.ctl_json(*arguments) == ["2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z"]
    assert "Sun 2027-03-28 03:00:00 CEST" in daemon.ctl(*arguments).stdout
    assert daemon.ctl_json("next", "0 0 0 30 2 *") == []
    assert "61" in daemon.ctl("next", "61 * * * *", status=1).stderr
    assert "no cron expression" in daemon.ctl("next", "daily", status=1).stderr


def test_check(daemon):
    daemon.write_jobs(HOURLY)
    assert daemon.ctl("check", "--config-dir", daemon.config_dir).stdout == "ok: 1 job in 1 file\n"
    draft = daemon.write(daemon.scratch / "[draft]", {**HOURLY, "timout": "1h"})
    arguments = ("check", draft, "--config-dir", daemon.config_dir)
    assert 'did you mean "timeout"?' in daemon.ctl(*arguments, status=1).stderr
    assert daemon.ctl_json(*arguments, status=1)["problems"][0]["job"] == "clean"


def test_files_load_that_cron_would_ignore_and_check_names_those_that_do_not(daemon):
    job = '{"cron": "@yearly", "command": "true"}'
    for file in "example.com.json", "a.json.dpkg-old":
        daemon.write_jobs(job + "\n", file=file)
    daemon.write_jobs(job, file="unended.json")
    done = daemon.ctl("check", daemon.config_dir)
    assert done.stdout == "ok: 2 jobs in 2 files, 1 warning\n"
    assert "a.json.dpkg-old" in done.stderr and "ignored" in done.stderr
    assert [job["name"] for job in daemon.start().ctl_json("list")] == ["example.com", "unended"]


def test_simulate(daemon):
    daemon.write_jobs(HOURLY)
    arguments = ("simulate", daemon.config_dir, "--from", "2027-03-01", "--for", "7h30m")
    records = daemon.ctl_json(*arguments, "--suspend", "00:30/6h", "--fail", "clean", env=UTC)
    assert [(record["outcome"], record["count"]) for record in records] == [
        ("failed", 1), ("missed", 5), ("failed", 1), ("failed", 1)]
    stepped = daemon.ctl(*arguments, "--step", "2027-03-01T02:30/-2h", "--takes", "5m", env=UTC).stdout
    assert stepped.count("2027-03-01 01:00:00 UTC  succeeded in 5m") == 2
    assert 'did you mean "clean"?' in daemon.ctl(*arguments, "--fail", "claen", status=1).stderr


def test_simulate_reads_and_shows_times_in_the_zone_of_its_jobs(daemon):
    jobs = [{**HOURLY, "zone": "Asia/Tokyo"},
            {"name": "once", "at": "2027-03-01 00:30", "zone": "Asia/Tokyo", "command": "true"}]
    done = daemon.ctl("simulate", "-", "--from", "2027-03-01", "--for", "3h", "--down", "01:45/45m",
                      input=json.dumps(jobs), env=UTC)
    assert re.findall(r"2027-03-01 (..:..):00 JST", done.stdout) == ["00:00", "00:30", "01:00", "02:30"]
    assert done.stderr == ""


def test_import_reports_the_line_that_it_leaves_out(daemon):
    done = daemon.ctl("import", "crontab", "--system", "-", input="17 * * * * root sync\nnonsense\n", status=1)
    assert [(job["cron"], job["user"]) for job in json.loads(done.stdout)["jobs"]] == [("17 * * * *", "root")]
    assert "2" in done.stderr


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(daemon):
    line = [program("schedctl"), "next", "* * * * *", "--count", "100000"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=False) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
    with open("/dev/full", "w") as full:
        assert subprocess.run(line, stdout=full, stderr=subprocess.DEVNULL).returncode == 1


def test_tables_fit_a_terminal_and_stay_whole_in_a_pipe(daemon):
    name = "数据库备份" * 8
    daemon.write_jobs({**HOURLY, "name": name})
    daemon.start().wait_for(name, "succeeded")
    for command in "list", "history", "timeline":
        with Session(daemon, command, columns=80, env={"NO_COLOR": "1"}) as plain:
            assert max(map(width, plain.finish().splitlines())) <= 80 and b"\x1b" not in plain.seen
        with Session(daemon, command, columns=80) as coloured:
            assert "\x1b[32m" in coloured.finish()
        piped = daemon.ctl(command).stdout
        assert name in piped and "\x1b" not in piped


def test_status_shows_the_nodes_of_a_cluster(daemon):
    nodes = [{"name": "db1", "alive": True, "version": "0.1.0", "differs": []},
             {"name": "db2", "alive": False, "version": "0.2.0", "differs": ["dump", "poll"]}]
    result = {"problems": [], "cluster": {"node": "db1", "connected": True, "nodes": nodes}}
    with socket.create_server(str(daemon.socket), family=socket.AF_UNIX) as server, Session(daemon, "status") as status:
        server.settimeout(PATIENCE)
        with server.accept()[0] as connection:
            connection.sendall(json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}).encode() + b"\n")
            page = status.finish()
    assert "node db1, connected" in page
    assert ("NODE  STATE  SEEN   VERSION  JOBS THAT DIFFER\n"
            "db1   alive  never  0.1.0\n"
            "db2   gone   never  0.2.0    dump, poll\n") in page


def test_a_watched_list_is_live_and_a_long_wait_shows_progress(daemon):
    daemon.start()
    with Session(daemon, "list", "--watch", columns=80) as watch:
        watch.expect("No jobs yet")
        daemon.ctl("add", "slow", "--cron", "@yearly", "--", "sleep", "999")
        with Session(daemon, "run", "slow", "--wait", columns=80) as waiting:
            waiting.expect("waiting for")
            watch.expect("running")


@pytest.mark.parametrize("typed, offered", [
    ("his", ["history"]), ("pause --re", ["--reason"]), ("add x --fixed-r", ["--fixed-rate"]),
    ("pause db", ["db:dump"]), ("pause db:d", ["dump"]), ("list --tag ", ["night"]), ("run a", [r"a\$\(b\)"])])
def test_completion_in_bash(daemon, typed, offered):
    daemon.write_jobs({**HOURLY, "name": "db:dump", "tags": ["night"]}, {**HOURLY, "name": "a$(b)"})
    daemon.start()
    script = '. "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _schedctl "$2"; printf "%s\\n" "${COMPREPLY[@]}"'
    line = ["bash", "-c", script, "bash", SOURCE / "packaging/completions/schedctl.bash", program("schedctl"),
            f"schedctl --socket {daemon.socket} {typed}"]
    assert subprocess.run(line, capture_output=True, text=True, check=True).stdout.split() == offered
