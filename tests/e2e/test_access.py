"""What users who are not root may do. They are accounts that every Debian system has."""

import contextlib
import json
import stat
from pathlib import Path

import pytest

from harness import Refused, by_hand, needs_root, wait_until
from web import Server

pytestmark = needs_root

ALICE, BOB, STRANGER = "daemon", "www-data", "nobody"
ACCESS = {"users": [ALICE], "groups": [BOB]}


@pytest.fixture
def shared(daemon):
    daemon.write_settings(access=ACCESS, variables={"WHEN": "1h"}, pools={"db": {"limit": 1}},
                          defaults={"environment": {"SECRET": "of the settings"}})
    daemon.write_jobs(by_hand("roots", "echo private; false"))
    return daemon.start(env={"TOKEN": "of the daemon", "PERIOD": "1h"})


def output_of(daemon, user, **task):
    run = daemon.rpc("submit", user=user, task=task)["id"]
    return daemon.output(user=user, run=run, follow=True).decode()


def test_by_default_nobody_else_gets_in_whatever_the_mode_of_the_socket(daemon):
    daemon.start()
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600
    with pytest.raises(PermissionError):
        daemon.connect(STRANGER)
    daemon.socket.chmod(0o666)
    with pytest.raises(Refused, match="nobody may not use"):
        daemon.rpc("ping", user=STRANGER)


def test_a_users_own_daemon_admits_that_user_and_root(new_daemon):
    daemon = new_daemon(user=ALICE)
    daemon.write_jobs(by_hand("mine", "id -un"))
    daemon.start()
    assert daemon.output(run=daemon.run("mine", user=ALICE)["id"]) == b"daemon\n"
    assert daemon.rpc("pause", user=ALICE, all=True)[0]["pause"]["by"] == ALICE


def test_each_user_has_names_of_their_own(shared):
    for user in ALICE, BOB:
        assert shared.rpc("add", user=user, job=by_hand("backup", "id -un"))["jobs"][0]["name"] == "backup"
        assert shared.run("backup", user=user)["job"] == "backup"
        assert shared.output(user=user, job="backup").decode() == f"{user}\n"
    assert [summary["name"] for summary in shared.rpc("list")] == [f"{ALICE}/backup", "roots", f"{BOB}/backup"]
    exported = [(job["name"], job.get("user")) for job in shared.rpc("export")["jobs"]]
    assert exported == [(f"{ALICE}.backup", ALICE), ("roots", None), (f"{BOB}.backup", BOB)]
    with pytest.raises(Refused, match="may not use"):
        shared.rpc("list", user=STRANGER)


def test_a_user_sees_nothing_of_others(shared):
    shared.rpc("add", user=BOB, job=by_hand("bobs", "false"))
    shared.rpc("add", user=ALICE, job=by_hand("mine", "false"))
    shared.write_jobs(by_hand("broken", timeout=5), file="broken.json")
    with shared.connect(ALICE) as events:
        events.call("events")
        shared.rpc("reload")
        shared.run("roots")
        shared.run("bobs", user=BOB)
        final = shared.run("mine", user=ALICE)
        seen = []
        while not seen or seen[-1].get("record") != final:
            seen.append(events.receive()["params"])

    methods = "list", "history", "status", "timeline", "export", "metrics"
    answers = [shared.rpc(method, user=ALICE) for method in methods]
    for answer in map(str, [seen, *answers]):
        assert "mine" in answer
        assert not [word for word in ("roots", "bobs", "broken", BOB, '"db"', "'db'", f"{ALICE}/") if word in answer]


def test_a_user_cannot_touch_the_jobs_and_runs_of_others(shared):
    shared.rpc("add", user=BOB, job=by_hand("bobs", "echo private; sleep 999"))
    runs = [shared.run("roots")["id"], shared.rpc("run", user=BOB, job="bobs")["id"]]
    calls = [("reload", {})]
    for name in "roots", "bobs", f"{BOB}/bobs", f"../{BOB}/bobs", "/roots", "*", "":
        calls += [(method, {"job": name}) for method in ("inspect", "run", "kill", "logs", "history", "why")]
        calls += [(method, {"jobs": [name]}) for method in ("pause", "resume", "remove", "export", "timeline")]
        calls += [("reschedule", {"job": name, "in": "1s"})]
    for run in runs:
        calls += [("kill", {"run": run}), ("logs", {"run": run}), ("wait", {"runs": [run]})]

    for method, params in calls:
        with pytest.raises(Refused):
            shared.rpc(method, user=ALICE, **params)
    assert shared.rpc("pause", user=ALICE, all=True) == []
    assert shared.rpc("inspect", job=f"{BOB}/bobs")["state"] == "running"


@pytest.mark.parametrize("fields", [
    {"user": "root"}, {"name": f"{BOB}/job"}, {"pool": "db"}, {"triggers": [{"fixedRate": "${WHEN}"}]},
    {"triggers": [{"fixedRate": "${PERIOD}"}]}, {"triggers": [{"after": f"{BOB}/job"}]},
    {"triggers": [{"cron": "@daily", "zone": "../../../etc/shadow"}]}, {"scope": "cluster", "overlap": "allow"},
    {"onFailure": {"command": "id", "user": "root"}}, {"command": None, "http": {"url": "file:///etc/shadow"}},
])
def test_a_user_cannot_name_what_is_not_theirs(shared, fields):
    with pytest.raises(Refused):
        shared.rpc("add", user=ALICE, job={**by_hand("job"), **fields})


@pytest.mark.parametrize("field", ["group", "nice", "environmentFile", "workingDirectory", "inheritEnvironment"])
def test_no_field_gains_a_user_anything(shared, field):
    secret = shared.write(shared.state_dir / "secret", "TOKEN=of the daemon\n")
    (shared.scratch / "link").symlink_to(secret)
    value = {"group": "root", "nice": -5, "environmentFile": str(shared.scratch / "link"),
             "workingDirectory": str(shared.state_dir), "inheritEnvironment": True}[field]
    with contextlib.suppress(Refused):
        output = output_of(shared, ALICE, command="echo $(id -Gn) $(nice) $TOKEN $SECRET; cat secret", **{field: value})
        assert not [word for word in ("root", "-5", "of the") if word in output]
    assert not shared.history(outcome="succeeded")


def test_a_users_runs_and_hooks_get_nothing_of_the_daemon(shared):
    hook = {"command": f"id -un > {shared.scratch}/draft; mv {shared.scratch}/draft {shared.scratch}/hook"}
    assert output_of(shared, ALICE, command="echo $(id -un) $TOKEN $SECRET", onSuccess=hook) == f"{ALICE}\n"
    wait_until((shared.scratch / "hook").exists)
    assert (shared.scratch / "hook").read_text() == f"{ALICE}\n"
    assert output_of(shared, ALICE, command=["ls", "/proc/self/fd"]).split() == ["0", "1", "2", "3"]


def test_a_users_run_reaches_neither_the_runner_nor_the_files_of_the_daemon(shared):
    private = shared.state_dir / f"output/{shared.run('roots')['id']}.1"
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{shared.state_dir}/runner/socket')"
    for command in (["/usr/bin/python3", "-c", connect], ["cat", str(private)], "cat /proc/$PPID/environ",
                    ["cat", str(shared.state_dir / "schedulerd.db")], ["touch", str(shared.jobs_dir / "new.json")]):
        assert "Permission denied" in output_of(shared, ALICE, command=command)
    assert "not permitted" in output_of(shared, ALICE, command="kill -0 $PPID")


def test_a_users_http_job_runs_as_that_user_and_knows_nothing_of_the_daemon(daemon):
    daemon.write_settings(access=ACCESS, defaults={"environment": {"SECRET": "settings"}})
    daemon.start(env={"TOKEN": "daemon"})
    with Server().serving() as server:
        server.status_for = lambda request: None
        daemon.rpc("submit", user=ALICE, task={"http": {"url": server.url + "/${TOKEN:no}/${SECRET:no}/${USER}"}})
        assert wait_until(lambda: server.requests)[0].path == f"/no/no/{ALICE}"
        assert [Path(f"/proc/{pid}").owner() for pid in daemon.job_pids()] == [ALICE]
        daemon.rpc("kill", user=ALICE, job="submit")


def test_chains_keys_and_file_names_do_not_cross_between_users(shared):
    shared.rpc("add", user=ALICE, job=by_hand("roots"))
    follower = {"name": "follower", "after": {"job": "roots", "on": "any"}, "command": "true"}
    shared.rpc("add", user=ALICE, text=json.dumps(follower), file=str(shared.jobs_dir / "jobs.json"))
    shared.run("roots")
    own = shared.run("roots", user=ALICE)
    shared.wait_for("follower", "succeeded", user=ALICE)
    assert [record["id"] > own["id"] for record in shared.history("follower", user=ALICE)] == [True]
    assert shared.rpc("inspect", job="roots")["definition"]["command"] == "echo private; false"

    task = {"command": "true", "in": "1h", "key": "same"}
    assert len({shared.rpc("submit", user=user, task=task)["id"] for user in (None, ALICE, BOB)}) == 3
    with pytest.raises(Refused):
        shared.rpc("submit", user=ALICE, task={**task, "name": f"{BOB}/submit"})


@pytest.mark.parametrize("fields", [
    {"triggers": [{"fixedRate": "1ms"}]}, {"triggers": [{"cron": "@daily"}] * 17},
    {"triggers": [{"cron": "@daily", "exclude": ["2030-01-01"] * 65}]}, {"onFailure": [{"command": "true"}] * 9},
])
def test_a_user_cannot_make_one_job_a_burden_to_all(shared, fields):
    with pytest.raises(Refused, match="at most"):
        shared.rpc("add", user=ALICE, job={**by_hand("job"), **fields})


def test_a_users_hooks_count_against_their_quota(daemon):
    daemon.write_settings(access={**ACCESS, "maxRunning": 2})
    daemon.start().rpc("add", user=BOB, job=by_hand("job", onSuccess=[{"command": ["sleep", "999"]}] * 5))
    daemon.run("job", user=BOB)
    [pool] = daemon.rpc("status", user=BOB)["pools"]
    assert (pool["running"], pool["waiting"]) == (2, 3)


def test_a_stranger_cannot_make_the_daemon_hold_a_long_request(shared):
    with shared.connect(STRANGER) as connection, pytest.raises(Refused, match="may not use"):
        connection.socket.sendall(b"x" * 8192)
        connection.result()


def test_quotas_bound_jobs_submissions_and_runs(daemon):
    daemon.write_settings(access={**ACCESS, "maxJobs": 1, "maxSubmissions": 3, "maxRunning": 2})
    daemon.start()
    daemon.rpc("add", user=BOB, job=by_hand("one"))
    with pytest.raises(Refused):
        daemon.rpc("add", user=BOB, job=by_hand("two"))

    results = daemon.rpc("submitBatch", user=BOB, tasks=[{"command": ["sleep", "999"]}] * 4)

    assert "quota" in results[3]["error"]["message"]
    wait_until(lambda: [daemon.rpc("status", user=BOB)[key] for key in ("running", "waiting")] == [2, 1])
    with pytest.raises(Refused, match="quota"):
        daemon.rpc("run", user=BOB, job="one", force=True)
    assert output_of(daemon, ALICE, command="echo free") == "free\n"


def test_a_user_who_holds_many_connections_keeps_nobody_out(shared):
    with contextlib.ExitStack() as stack:
        for _ in range(64):
            stack.enter_context(shared.connect(ALICE)).call("events")
        with shared.connect(ALICE) as extra, pytest.raises(Refused, match="too many connections"):
            extra.result()
        for _ in range(300):
            stack.enter_context(shared.connect(STRANGER))
        assert shared.rpc("ping") == shared.rpc("ping", user=BOB)


@pytest.mark.parametrize("while_down", [False, True])
def test_losing_access_stops_a_users_jobs_and_runs(shared, while_down):
    for name in "kept", "removed":
        shared.rpc("add", user=BOB, job={"name": name, "fixedRate": "1h", "command": ["sleep", "999"]})
        shared.wait_for(name, "running", user=BOB)
    shared.rpc("remove", user=BOB, jobs=["removed"])
    shared.rpc("submitBatch", user=BOB, tasks=[{"command": ["sleep", "999"]}, {"command": "true", "in": "1h"}])
    if while_down:
        shared.stop()

    shared.write_settings({})

    if while_down:
        shared.start()
    wait_until(lambda: [record["outcome"] for record in shared.history()] == ["killed"] * 4)
    assert [summary["name"] for summary in shared.rpc("list")] == ["roots"]
    assert stat.S_IMODE(shared.socket.stat().st_mode) == 0o600
