"""The folders of config/examples do what they say."""

import collections
import json
import os
import shutil
from pathlib import Path

import pytest
from harness import program, wait_until
from jobs import open_gate
from web import Server

EXAMPLES = Path(__file__).parents[2] / "config/examples"
NAMES = sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir())


def install(daemon, example, replacements=None):
    """Copies an example into the daemon's config directory, with some of its text replaced."""
    for source in (EXAMPLES / example).rglob("*.json"):
        text = source.read_text()
        for old, new in (replacements or {}).items():
            text = text.replace(old, str(new))
        daemon.write(daemon.config_dir / source.relative_to(EXAMPLES / example), text)


def simulate(daemon, example, *options):
    install(daemon, example)
    return daemon.ctl_json("simulate", daemon.config_dir, "--from", "2027-03-01", *options, env={"TZ": "UTC"})


@pytest.mark.parametrize("example", NAMES)
def test_an_example_is_valid(daemon, example):
    install(daemon, example)
    report = daemon.ctl_json("check", daemon.config_dir)
    assert report["ok"] and report["jobs"] > 0


def test_the_dump_is_tried_three_times_and_then_the_chat_is_told(daemon):
    with Server().serving() as chat:
        secrets = daemon.write(daemon.scratch / "chat.env", f"CHAT_WEBHOOK={chat.url}/secret\n")
        install(daemon, "database-dump", {
            '"postgres"': f'"{os.geteuid()}"', "/var/backups/postgresql": daemon.scratch, "1m 10m": "10ms",
            "/etc/schedulerd/chat.env": secrets, "pg_dumpall |": "test -e gate |"})
        assert daemon.start().run("dump")["attempt"] == 3
        assert "failed" in json.loads(wait_until(lambda: chat.requests)[0].body)["text"]
        assert [path.name for path in daemon.scratch.glob("*.gz")] == ["next.sql.gz"]

        open_gate(daemon)
        daemon.run("dump")
        assert "recovered" in json.loads(wait_until(lambda: chat.requests[1:])[0].body)["text"]
        assert [request.path for request in chat.requests] == ["/secret"] * 2


def test_the_laptop_catches_up_one_job_at_a_time(daemon):
    records = simulate(daemon, "laptop", "--for", "84h", "--suspend", "20:00/60h", "--takes", "10m")
    awake = sorted((record["started"][8:16], record["job"], record["due"][8:13]) for record in records
                   if record["started"] and record["started"] >= "2027-03-04")
    assert awake == [("04T08:00", "journal", "02T06"), ("04T08:10", "journal", "03T06"),
                     ("04T08:20", "backup", "03T21"), ("04T08:30", "journal", "04T06")]


@pytest.mark.parametrize("failing, steps", [
    ([], ["fetch", "build", "publish", "clean"]),
    (["--fail", "fetch"], ["fetch", "fetch", "fetch"]),
    (["--fail", "build"], ["fetch", "build", "keep-evidence"]),
    (["--fail", "publish"], ["fetch", "build", "publish", "clean"]),
])
def test_the_chain_follows_each_outcome(daemon, failing, steps):
    records = simulate(daemon, "chain", "--for", "1d", "--takes", "1m", *failing)
    assert [record["job"] for record in records if record["cause"] != "hook"] == steps


def test_the_push_service_reaches_every_live_terminal_and_the_dead_do_not_pile_up(daemon):
    """Each level scans once by itself, and one scans again by hand, so that a slow machine cannot fall behind."""
    terminals = [f"/{number}" for number in range(716)]
    hanging, failing = set(terminals[::100]), set(terminals[1::50])
    topics = "alerts", "prices", "catalog"

    def only_the_hanging_are_left():
        return (status := daemon.rpc("status"))["running"] + status["waiting"] == len(hanging) * len(topics)

    with Server().serving() as server:
        server.status_for = lambda request: None if request.path in hanging else 500 if request.path in failing else 200
        daemon.write(daemon.scratch / "terminals", "".join(f"t{path} {server.url}{path}\r\n" for path in terminals))
        scan = Path(shutil.copy(EXAMPLES / "push-service/scan", daemon.scratch))
        # Under the sanitizers, looking for leaks is half the cost of a push, and test_http.py does that.
        scan.write_text(scan.read_text().replace("--timeout 10s", "--timeout 1h --env ASAN_OPTIONS=detect_leaks=0")
                        .replace("| schedctl", f"| {program('schedctl')}"))
        install(daemon, "push-service", {"/srv/push": daemon.scratch, "30s 5m 1h": "1h 2h 3h"})
        daemon.start()
        for topic in topics:
            daemon.wait_for(f"scan-{topic}", "succeeded")
        wait_until(only_the_hanging_are_left, timeout=300)
        daemon.ctl("run", "scan-alerts", "--wait")
        wait_until(only_the_hanging_are_left, timeout=300)

    pushes = collections.Counter((json.loads(request.body)["topic"], request.path) for request in server.requests)
    assert pushes == {(topic, path): 2 if topic == "alerts" and path not in hanging else 1
                      for topic in topics for path in terminals}
    assert len(daemon.history("push-alerts", "failed")) == 2 * len(failing)
    assert {job["state"] for job in daemon.rpc("list")} == {"scheduled"}
