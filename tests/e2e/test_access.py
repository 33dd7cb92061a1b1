"""What users who are not root may do. They are accounts that every Debian system has."""

import contextlib
import stat

import pytest

from harness import Refused, needs_root, wait_until

pytestmark = needs_root

ALICE, BOB, STRANGER = "daemon", "www-data", "nobody"
ACCESS = {"users": [ALICE], "groups": [BOB]}


def manual(name, command="true", **fields):
    return {"name": name, "triggers": [], "command": command, **fields}


@pytest.fixture
def shared(daemon):
    daemon.write_settings(access=ACCESS, variables={"WHEN": "1h"}, pools={"db": {"limit": 1}},
                          defaults={"environment": {"SECRET": "of the settings"}})
    daemon.write_jobs(manual("roots", "echo private; false"))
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
    daemon.write_jobs(manual("mine", "id -un"))
    daemon.start()
    assert daemon.output(run=daemon.run("mine", user=ALICE)["id"]) == b"daemon\n"
    assert daemon.rpc("pause", user=ALICE, all=True)[0]["pause"]["by"] == ALICE


def test_each_user_has_names_of_their_own(shared):
    for user in ALICE, BOB:
        assert shared.rpc("add", user=user, job=manual("backup", "id -un"))["jobs"][0]["name"] == "backup"
        assert shared.run("backup", user=user)["job"] == "backup"
        assert shared.output(user=user, job="backup").decode() == f"{user}\n"
    assert [summary["name"] for summary in shared.rpc("list")] == [f"{ALICE}/backup", "roots", f"{BOB}/backup"]
    with pytest.raises(Refused, match="may not use"):
        shared.rpc("list", user=STRANGER)


def test_a_user_sees_nothing_of_others(shared):
    shared.rpc("add", user=BOB, job=manual("bobs", "false"))
    shared.rpc("add", user=ALICE, job=manual("mine", "false"))
    shared.write_jobs(manual("broken", timeout=5), file="broken.json")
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
    shared.rpc("add", user=BOB, job=manual("bobs", "echo private; sleep 999"))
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
])
def test_a_user_cannot_name_what_is_not_theirs(shared, fields):
    with pytest.raises(Refused):
        shared.rpc("add", user=ALICE, job={**manual("job"), **fields})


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
    assert "denied" in output_of(shared, ALICE, command=["ls", str(shared.state_dir / "runner")])


def test_quotas_bound_jobs_submissions_and_runs(daemon):
    daemon.write_settings(access={**ACCESS, "maxJobs": 1, "maxSubmissions": 3, "maxRunning": 2})
    daemon.start()
    daemon.rpc("add", user=BOB, job=manual("one"))
    with pytest.raises(Refused):
        daemon.rpc("add", user=BOB, job=manual("two"))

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
