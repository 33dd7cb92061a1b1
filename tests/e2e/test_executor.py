"""Pools, overlap, submissions, retries and chains, by what real processes did."""

import json
from datetime import timedelta

import pytest
from harness import instant, is_alive, wait_until
from jobs import UNTIL_GATE, lines_of, manual, open_gate, start_in_scratch

GATED = f"echo start $SCHEDULERD_RUN >> notes; {UNTIL_GATE}; echo end $SCHEDULERD_RUN >> notes"


def one_at_a_time(*runs):
    return [f"{moment} {run}" for run in runs for moment in ("start", "end")]


def run(daemon, job="job", *options):
    return daemon.ctl_json("run", job, *options)["id"]


def submit(daemon, *options):
    return int(daemon.ctl("submit", *options, cwd=daemon.scratch).stdout)


def test_jobs_due_together_in_a_pool_of_one_all_run_one_at_a_time(daemon):
    start_in_scratch(daemon, *({"name": name, "fixedRate": "1h", "pool": "db", "command": GATED} for name in "abc"),
                     pools={"db": {"limit": 1}})
    waiting = daemon.wait_for(None, "waiting", 2)
    [running] = daemon.history(outcome="running")
    open_gate(daemon)
    assert lines_of(daemon, "notes", 6) == one_at_a_time(running["id"], *(record["id"] for record in waiting))


def test_a_pool_keeps_its_slots_and_its_order_when_the_daemon_is_killed(daemon):
    start_in_scratch(daemon, pools={"db": {"limit": 1}})
    runs = [submit(daemon, "--pool", "db", "--command", GATED) for _ in range(3)]
    lines_of(daemon, "notes")
    daemon.kill()
    daemon.start()
    assert [record["outcome"] for record in daemon.history()] == ["running", "waiting", "waiting"]
    open_gate(daemon)
    daemon.ctl("wait", *runs)
    assert lines_of(daemon, "notes") == one_at_a_time(*runs)


def test_a_busy_pool_refuses_rejects_or_is_passed_by_force(daemon):
    start_in_scratch(daemon, manual("true", pool="db"), pools={"db": {"limit": 1, "queue": 1}})
    holder = submit(daemon, "--pool", "db", "--command", GATED)
    impatient = daemon.ctl("submit", "--pool", "db", "--start-timeout", "50ms", "--wait", "--", "true", status=1)
    assert "rejected" in impatient.stderr and "startTimeout" in impatient.stderr

    queued = submit(daemon, "--pool", "db", "--", "true")
    assert 'the queue of pool "db" is full' in daemon.ctl("submit", "--pool", "db", "--", "true", status=1).stderr
    assert daemon.ctl_json("run", "job", status=1)["outcome"] == "rejected"
    daemon.ctl("run", "job", "--force", "--wait")
    open_gate(daemon)
    daemon.ctl("wait", holder, queued)


@pytest.mark.parametrize("options, complaint", [(["--pool", "dbb"], 'did you mean "db"'),
                                                (["--in", "level:3"], "level")])
def test_a_task_with_an_unknown_pool_or_level_is_refused(daemon, options, complaint):
    start_in_scratch(daemon, pools={"db": {"limit": 1}}, delayLevels="1s 1h")
    assert complaint in daemon.ctl("submit", *options, "--", "true", status=1).stderr
    assert daemon.history() == []


def test_overlap_queue_lets_one_wait(daemon):
    start_in_scratch(daemon, manual(GATED, overlap="queue"))
    runs = run(daemon), run(daemon)
    assert "another was waiting" in daemon.ctl("run", "job", status=1).stderr
    open_gate(daemon)
    assert lines_of(daemon, "notes", 4) == one_at_a_time(*runs)


def test_overlap_replace_starts_the_new_run_once_the_old_one_is_gone(daemon):
    command = f"trap '' TERM; exec 9> lock; flock -n 9 && echo $$ >> pids && {UNTIL_GATE}"
    start_in_scratch(daemon, manual(command, overlap="replace", killGrace="200ms"))
    old = run(daemon)
    lines_of(daemon, "pids")
    new = run(daemon)
    assert [is_alive(int(pid)) for pid in lines_of(daemon, "pids", 2)] == [False, True]
    assert daemon.ctl_json("wait", old, status=137)["reason"] == f"replaced by run {new}"


def test_overlap_allow_stops_at_max_instances(daemon):
    start_in_scratch(daemon, {"name": "job", "fixedRate": "50ms", "overlap": "allow", "maxInstances": 3,
                              "command": GATED})
    assert "maxInstances" in daemon.wait_for("job", "skipped")[0]["reason"]
    assert len(lines_of(daemon, "notes", 3)) == len(daemon.history("job", "running")) == 3


def test_a_delayed_task_and_its_key_outlive_the_daemon(daemon):
    start_in_scratch(daemon, delayLevels="1h 500ms")
    options = "--in", "level:2", "--key", "k", "--command", GATED
    task = submit(daemon, *options)
    daemon.kill()
    daemon.start()
    lines_of(daemon, "notes")
    assert submit(daemon, *options) == task
    open_gate(daemon)
    record = daemon.ctl_json("wait", task)
    assert instant(record["started"]) >= instant(record["due"])
    assert submit(daemon, *options) != task


def test_a_batch_is_on_disk_when_it_is_acknowledged(daemon):
    start_in_scratch(daemon, pools={"few": {"limit": 4}})
    tasks = "".join(json.dumps({"command": f"{UNTIL_GATE}; echo {number} >> done"}) + "\n" for number in range(100))
    runs = daemon.ctl("submit", "--batch", "--pool", "few", input=tasks, cwd=daemon.scratch).stdout.split()
    daemon.kill()
    open_gate(daemon)
    daemon.start().ctl("wait", *runs)
    assert sorted(map(int, lines_of(daemon, "done"))) == list(range(100))


def test_a_waiting_retry_outlives_the_daemon_and_keeps_its_delay(daemon):
    command = "echo attempt $SCHEDULERD_ATTEMPT; [ $SCHEDULERD_ATTEMPT = 3 ]"
    start_in_scratch(daemon, manual(command, retry={"attempts": 5, "delays": "levels"}), delayLevels="1s 50ms")
    number = run(daemon)
    daemon.wait_for("job", "failed")
    daemon.kill()
    assert daemon.start().ctl_json("wait", number)["attempt"] == 3

    first, second, third = daemon.history("job")
    assert [record["outcome"] for record in (first, second, third)] == ["failed", "failed", "succeeded"]
    assert instant(second["started"]) - instant(first["finished"]) >= timedelta(seconds=1)
    assert daemon.ctl("logs", number, "--follow").stdout == "attempt 1\nattempt 2\nattempt 3\n"


def test_a_waiting_retry_holds_no_slot_and_can_be_killed(daemon):
    start_in_scratch(daemon, pools={"db": {"limit": 1}})
    task = submit(daemon, "--pool", "db", "--retry-attempts", 2, "--retry-delays", "1h", "--", "false")
    daemon.ctl("submit", "--pool", "db", "--wait", "--", "true")
    [record] = daemon.ctl_json("kill", task)
    assert (record["attempt"], record["outcome"], record["started"]) == (2, "killed", None)


def test_exit_codes_of_success_count_for_the_caller_too(daemon):
    start_in_scratch(daemon, manual("exit 24", successExitCodes=[0, 24]))
    record = daemon.ctl_json("run", "job", "--wait")
    assert (record["outcome"], record["exitCode"]) == ("succeeded", 24)


def test_a_chain_goes_on_from_a_run_that_ended_without_a_daemon(daemon):
    def follower(name, after):
        return {"name": name, "after": after, "command": "echo $SCHEDULERD_JOB >> steps"}

    start_in_scratch(daemon, manual(GATED, "first"), follower("second", "first"),
                     follower("third", {"job": "second", "on": "any"}),
                     follower("rescue", {"job": "first", "on": "failure"}))
    run(daemon, "first")
    lines_of(daemon, "notes")
    daemon.kill()
    open_gate(daemon)
    wait_until(lambda: not daemon.runner_pid(), "the runner to leave")
    daemon.start().wait_for("third", "succeeded")
    assert lines_of(daemon, "steps") == ["second", "third"]


def test_a_job_that_would_close_a_cycle_is_refused(daemon):
    start_in_scratch(daemon, manual("true", "a"))
    daemon.ctl("add", "b", "--after", "a", "--", "true")
    daemon.ctl("add", "c", "--after", "b", "--", "true")
    assert "cycle" in daemon.ctl("add", "b", "--after", "c", "--replace", "--", "true", status=1).stderr
    daemon.run("a")
    daemon.wait_for("c", "succeeded")
