"""Three daemons on one PostgreSQL. tests/sim has the policy, and test_cluster_faults.py the long ordeal."""

import datetime
import signal
from pathlib import Path

import pytest
from fleet import PASSWORD, Fleet
from harness import Refused, instant, wait_until

NOTE = "echo $SCHEDULERD_DUE $NODE >> $SCHEDULERD_JOB"
UNTIL_TOLD = NOTE + "; echo hello; until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def fleet():
    with Fleet() as fleet:
        yield fleet


def job(name, command=NOTE, **fields):
    return {"name": name, "command": command, "timeout": "1m", **fields}


def facts(records):
    return [(record["due"], record["outcome"], record["count"], record["node"]) for record in records]


def test_each_due_time_runs_once_and_all_hosts_share_the_work_and_the_history(fleet):
    fleet.start(job("rate", fixedRate="100ms"), job("cron", cron="* * * * * *", jitter="300ms"),
                job("delay", fixedDelay="100ms"), job("local", fixedRate="1h", scope="host"))
    for name in "rate", "delay":
        wait_until(lambda: {node for _, node in fleet.lines(name)} == {"a", "b", "c"}, f"each host to run {name}")
    fleet.wait_for_lines("cron", 3)
    fleet["b"].ctl("pause", "rate", "cron", "delay")

    assert sorted(node for _, node in fleet.lines("local")) == ["a", "b", "c"]
    assert all(instant(due).microsecond % 100_000 == 0 for due, _ in fleet.lines("rate"))
    assert len({due[:19] for due, _ in fleet.lines("cron")}) == len(fleet.lines("cron"))
    for name in "rate", "cron", "delay":
        for node in fleet.nodes:
            wait_until(lambda: sorted([r["due"], r["node"]] for r in node.history(name, "succeeded")) == sorted(
                fleet.lines(name)), f"{node.name} to have the history of {name}")
        assert len({due for due, _ in fleet.lines(name)}) == len(fleet.lines(name))
    assert fleet["c"].rpc("status")["problems"] == []


def test_a_live_run_holds_the_job_and_other_hosts_say_where_it_is(fleet):
    fleet.start(job("slow", UNTIL_TOLD, cron="* * * * * *"))
    (due, name), = fleet.wait_for_lines("slow")
    other = fleet.others(fleet[name])[0]
    wait_until(lambda: sum(record["count"] for record in other.history("slow", "skipped")) >= 2)

    assert len(fleet.lines("slow")) == 1
    assert other.rpc("list")[0]["state"] == "running"
    for command in ["run", "slow"], ["logs", "slow"], ["kill", "slow"], ["reschedule", "slow", "--in", "1h"]:
        assert f"on node {name}" in other.ctl(*command, status=1).stderr
    assert f" on {name} " in other.ctl("why", "slow", due).stdout
    assert wait_until(lambda: fleet[name].output(job="slow")) == b"hello\n"

    forced = other.rpc("run", job="slow", force=True)
    assert fleet.wait_for_lines("slow", 2)[1][1] == other.name
    first = other.history("slow", "running")[0]
    (fleet.scratch / "go").touch()
    assert [(r["outcome"], r["node"]) for r in other.rpc("wait", runs=[first["id"], forced["id"]])] == [
        ("succeeded", name), ("succeeded", other.name)]


def test_a_pause_on_one_host_holds_on_all_and_is_recorded_once(fleet):
    fleet.start(job("tick", fixedRate="100ms"))
    fleet.wait_for_lines("tick", 3)
    since = instant(fleet["a"].rpc("pause", jobs=["tick"], reason="audit")[0]["pause"]["since"])
    assert fleet["b"].rpc("list")[0]["pause"]["reason"] == "audit"
    wait_until(lambda: any(record["count"] >= 10 for record in fleet["c"].history("tick", "skipped")))

    before = datetime.datetime.now(datetime.timezone.utc)
    assert fleet["c"].rpc("resume", jobs=["tick"])[0]["pause"] is None
    wait_until(lambda: instant(fleet.lines("tick")[-1][0]) > before)
    paused = [record for record in fleet["b"].history("tick", "skipped") if "audit" in record["reason"]]
    gap = max(paused, key=lambda record: record["count"])
    assert instant(gap["due"]) > since and gap["count"] >= 10
    assert not [due for due, _ in fleet.lines("tick") if instant(gap["due"]) <= instant(due) <= before]


def test_retries_hooks_and_followers_stay_with_the_run_and_a_streak_is_the_fleets(fleet):
    fleet.start(job("flaky", NOTE + "; exit 1", triggers=[], retry={"attempts": 2, "delays": "100ms"},
                    onFailure={"command": "echo $NODE >> alerts", "after": 3}),
                job("next", after={"job": "flaky", "on": "failure"}))
    for count, node in enumerate(fleet.nodes, 1):
        assert node.run("flaky")["attempt"] == 2
        wait_until(lambda: len(fleet["c"].history("next", "succeeded")) == count)

    assert [node for _, node in fleet.lines("flaky")] == list("aabbcc")
    assert [node for _, node in fleet.lines("next")] == list("abc")
    assert fleet.wait_for_lines("alerts") == [["c"]]
    records = fleet["c"].history("flaky")
    assert [record["attempt"] for record in records] == [1, 2] * 3 and len({record["id"] for record in records}) == 3


def test_a_dead_hosts_run_is_lost_when_its_lock_runs_out_and_alerts_once(fleet):
    fleet.start(job("slow", UNTIL_TOLD, fixedDelay="1s", timeout="5s", killGrace="1s",
                    onFailure={"command": "echo $NODE >> alerts"}))
    (due, name), = fleet.wait_for_lines("slow")
    dead, witness = fleet[name], fleet.others(fleet[name])[0]
    dead.kill()

    lost, = witness.wait_for("slow", "lost")
    (fleet.scratch / "go").touch()
    assert lost["node"] == name and instant(lost["finished"]) - instant(due) >= datetime.timedelta(seconds=6)
    assert name not in witness.living_nodes()
    fleet.wait_for_lines("slow", 2)

    fleet.start_node(dead)
    assert witness.wait_for("slow", "timedOut")[0]["id"] == lost["id"]
    wait_until(lambda: name in [node for _, node in fleet.lines("slow")[1:]], "the host to take part again")
    assert len(fleet.lines("alerts")) == 1


def test_a_dead_hosts_waiting_retry_is_lost_and_alerts(fleet):
    fleet.start(job("flaky", NOTE + "; exit 1", fixedDelay="1h", timeout="2s", retry={"attempts": 2, "delays": "1h"},
                    onFailure={"command": "echo $NODE >> alerts"}))
    dead = fleet[fleet.wait_for_lines("flaky")[0][1]]
    witness = fleet.others(dead)[0]
    witness.wait_for("flaky", "waiting")
    dead.kill()
    assert witness.wait_for("flaky", "lost")[0]["attempt"] == 2
    assert len(fleet.wait_for_lines("alerts")) == 1 and witness.rpc("list")[0]["next"]


def test_max_instances_and_a_pause_from_before_hold_across_hosts(fleet):
    jobs = job("many", UNTIL_TOLD, triggers=[], overlap="allow", maxInstances=2), job("held", cron="@daily")
    fleet.start(jobs[0], {**jobs[1], "scope": "host"})
    fleet["a"].rpc("pause", jobs=["held"])
    fleet.write_jobs(*jobs)
    wait_until(lambda: fleet["c"].rpc("list", jobs=["held"])[0]["state"] == "paused")

    for count, node in enumerate(fleet.nodes[:2], 1):
        node.rpc("run", job="many")
        fleet["c"].wait_for("many", "running", count)
    assert "maxInstances" in fleet["c"].ctl("run", "many", status=1).stderr
    (fleet.scratch / "go").touch()
    assert fleet["c"].ctl_json("wait", fleet["c"].history("many")[0]["id"])["node"] == "a"


def test_without_the_database_only_host_jobs_run_and_misfire_then_applies_once(fleet):
    fleet.start(job("tick", fixedRate="200ms", misfire="once"), job("slow", UNTIL_TOLD, fixedDelay="1h"),
                job("local", fixedRate="100ms", scope="host"))
    runner = fleet[fleet.wait_for_lines("slow")[0][1]]
    fleet.wait_for_lines("tick")
    fleet.server.stop()
    for node in fleet.nodes:
        wait_until(lambda: node.problems("cluster"))
    assert "database" in fleet["a"].ctl("status", status=1).stdout
    with pytest.raises(Refused, match="out of touch"):
        fleet["a"].rpc("pause", jobs=["tick"])

    away = datetime.datetime.now(datetime.timezone.utc)
    (fleet.scratch / "go").touch()
    runner.wait_for("slow", "succeeded")
    runner.stop()
    fleet.start_node(runner)
    fleet.wait_for_lines("local", len(fleet.lines("local")) + 60)
    back = datetime.datetime.now(datetime.timezone.utc)
    fleet.server.start()

    for node in fleet.nodes:
        assert node.wait_for("slow", "succeeded")[0]["node"] == runner.name
        wait_until(lambda: not node.problems("cluster"))
    wait_until(lambda: instant(fleet.lines("tick")[-1][0]) > back)
    assert len([due for due, _ in fleet.lines("tick") if away < instant(due) < back]) <= 1
    missed = [r for r in fleet["b"].history("tick", "missed") if instant(r.get("lastDue") or r["due"]) > away]
    assert missed[0]["count"] >= 5 and "database" in missed[0]["reason"]


def test_a_frozen_database_delays_no_host_job(fleet):
    fleet.start(job("local", fixedRate="100ms", scope="host"), job("shared", fixedRate="100ms"))
    fleet.wait_for_lines("shared")
    with fleet.server.frozen():
        fleet.wait_for_lines("local", len(fleet.lines("local")) + 30)
        assert "no answer" in wait_until(lambda: fleet["a"].problems("cluster"))[0]["message"]
    fleet.wait_for_lines("shared", len(fleet.lines("shared")) + 3)


def test_status_names_a_host_whose_definition_differs(fleet):
    fleet.start(job("tick", cron="0 0 1 1 *"), job("same", cron="0 0 1 1 *"))
    fleet["b"].write(fleet["b"].jobs_dir / "jobs.json",
                     (fleet["b"].jobs_dir / "jobs.json").read_text().replace("0 0 1 1", "0 0 2 1", 1))
    problem, = wait_until(lambda: fleet["a"].problems("differs"))
    assert problem["job"] == "tick" and "node b" in problem["message"]
    assert [node["differs"] for node in fleet["a"].rpc("status")["cluster"]["nodes"]] == [[], ["tick"], []]


def test_a_new_host_gets_the_history_and_repeats_nothing(fleet):
    soon = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=4)
    fleet.write_jobs(job("once", at=soon.isoformat()), job("daily", fixedDelay="24h"))
    first, late = fleet["a"], fleet["b"]
    fleet.start_node(first)
    first.wait_for("daily", "succeeded")
    first.run("once")
    first.stop()
    fleet.start_node(late)
    assert facts(late.wait_for("daily", "succeeded")) == [(fleet.lines("daily")[0][0], "succeeded", 1, "a")]
    late.wait_for("once", "succeeded", 2)
    assert len(fleet.lines("daily")) == 1 and len(fleet.lines("once")) == 2


def test_an_edit_that_reaches_the_hosts_one_by_one_runs_a_delay_once(fleet):
    fleet.start(job("daily", fixedDelay="24h"), job("tick", fixedRate="100ms"))
    fleet["a"].wait_for("daily", "succeeded")
    for node in fleet.nodes:
        node.write(node.jobs_dir / "jobs.json", (node.jobs_dir / "jobs.json").read_text().replace("24h", "12h"))
        node.rpc("reload")
        node.wait_for("daily", "succeeded", 2)
        fleet.wait_for_lines("tick", len(fleet.lines("tick")) + 8)
    assert len(fleet.lines("daily")) == 2


def test_due_times_are_recorded_once_if_their_job_changes_while_every_host_is_down(fleet):
    fleet.start(job("edited", fixedRate="100ms"), job("removed", fixedRate="100ms"))
    for name in "edited", "removed":
        fleet.wait_for_lines(name)
    for node in fleet.nodes:
        node.stop()
    down = datetime.datetime.now(datetime.timezone.utc)
    wait_until(lambda: datetime.datetime.now(datetime.timezone.utc) > down + datetime.timedelta(seconds=1))
    fleet.write_jobs(job("edited", cron="0 0 1 1 *"))
    for node in fleet.nodes:
        fleet.start_node(node)

    for name in "edited", "removed":
        def records_of_the_gap(name=name):
            return [record for record in fleet["c"].history(name, "missed") if record["count"] >= 10]
        gap, = wait_until(records_of_the_gap)
        assert instant(gap["due"]) < down + datetime.timedelta(milliseconds=100)
        assert "no host was running" in gap["reason"]


def test_a_run_whose_end_was_pruned_does_not_stay_open_on_a_host_that_was_away(fleet):
    fleet.start(job("slow", UNTIL_TOLD, fixedDelay="24h"))
    runner = fleet[fleet.wait_for_lines("slow")[0][1]]
    away = fleet.others(runner)[0]
    away.wait_for("slow", "running")
    away.stop()
    (fleet.scratch / "go").touch()
    wait_until(lambda: fleet.server.sql("DELETE FROM schedulerd_runs WHERE outcome = 'succeeded' RETURNING job"))
    fleet.start_node(away)
    assert "pruned" in away.wait_for("slow", "lost")[0]["reason"]
    assert away.rpc("list")[0]["state"] == "scheduled"


def test_shared_records_are_pruned(fleet):
    node = fleet["a"]
    node.write_settings(cluster=node.cluster, history={"runsPerJob": 5})
    fleet.write_jobs(job("tick", triggers=[]))
    fleet.start_node(node)
    wait_until(node.living_nodes)
    node.run("tick")
    fleet.server.sql("""
        INSERT INTO schedulerd_runs SELECT name, now() - day * interval '1 day', 1, node, outcome, record, writer
        FROM schedulerd_runs, generate_series(1, 50) AS day, unnest('{tick,gone}'::text[]) AS name;
        INSERT INTO schedulerd_jobs SELECT 'gone', 1, 0, writer, node, state, false, NULL, now() - interval '40 days'
        FROM schedulerd_jobs""")
    node.stop()
    fleet.start_node(node)
    wait_until(node.living_nodes)
    node.run("tick")
    wait_until(lambda: fleet.server.sql("SELECT job, count(*) FROM schedulerd_runs GROUP BY job") == "tick|5")


@pytest.mark.parametrize("postgres, cause", [
    ("{address}x", "password authentication failed"),
    (f"host=db password=two {PASSWORD}", "no connection string"),
    (f"host=/nowhere;password={PASSWORD}", "runs into the password"),
    (f"postgresql://fleet:a@{PASSWORD}@/fleet", "%40"),
    ("{address}", "upgrade"),
])
def test_a_failure_to_connect_is_explained_without_the_password(fleet, postgres, cause):
    fleet.server.sql("SET ROLE fleet; CREATE TABLE schedulerd_version AS SELECT 99 AS version")
    node = fleet["a"]
    node.write_settings(cluster={"postgres": postgres.format(address=fleet.server.address())})
    node.start("--log-level", "debug")
    assert cause in wait_until(lambda: node.problems("cluster"))[0]["message"]
    assert PASSWORD not in node.log() + node.ctl("status", status=1).stdout + node.ctl("metrics").stdout


def test_libpq_is_loaded_only_once_the_settings_name_a_cluster(fleet):
    node = fleet["a"]
    node.write_settings({})
    node.start()
    assert "libpq" not in Path(f"/proc/{node.pid}/maps").read_text()
    node.write_settings(cluster=node.cluster)
    node.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "cluster" in node.rpc("status") and node.living_nodes() == ["a"])
    assert "libpq" in Path(f"/proc/{node.pid}/maps").read_text()
