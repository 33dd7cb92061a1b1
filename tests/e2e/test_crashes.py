"""The daemon and the runner are killed at random moments under load, and the jobs' own notes are the judge.

DAEMON_KILLS and RUNNER_KILLS set how often, and CRASH_SEED repeats the draws of an earlier run.
"""

import collections
import contextlib
import itertools
import os
import random
import signal
import threading
import time
from datetime import timedelta

from harness import instant, wait_until

PERIOD = timedelta(milliseconds=200)
NOTE = 'echo "{} $SCHEDULERD_JOB $SCHEDULERD_RUN $SCHEDULERD_ATTEMPT $SCHEDULERD_DUE" >> notes'
ON_THE_GRID = {"fixedRate": "200ms", "startAt": "2020-01-01T00:00:00Z"}


def noting(work="true", lock="$SCHEDULERD_JOB"):
    """A command that notes its start and its end, and notes it if a process of another run still holds its lock."""
    return "; ".join([NOTE.format("start"), f'exec 9> "{lock}.lock"', f"flock -n 9 || {NOTE.format('overlap')}",
                      work, "status=$?", NOTE.format("end"), "exit $status"])


PERIODIC = [
    {"name": "quick", **ON_THE_GRID, "command": noting()},
    {"name": "slow", **ON_THE_GRID, "command": noting("sleep 0.5"), "overlap": "skip"},
    {"name": "queued", **ON_THE_GRID, "command": noting("sleep 0.25"), "misfire": "all", "misfireLimit": 3},
    {"name": "flaky", **ON_THE_GRID, "command": noting("[ $SCHEDULERD_ATTEMPT = 2 ]"),
     "retry": {"attempts": 2, "delays": "20ms"}},
    {"name": "left", **ON_THE_GRID, "command": noting("sleep 0.02", "pool"), "pool": "lock"},
    {"name": "right", **ON_THE_GRID, "command": noting("sleep 0.02", "pool"), "pool": "lock"},
]
OTHERS = [
    {"name": "paced", "fixedDelay": "100ms", "command": noting()},
    {"name": "follower", "after": "paced", "command": noting()},
]


class Operator(threading.Thread):
    """Gives commands all the while, and remembers those that were acknowledged."""

    def __init__(self, daemon):
        super().__init__()
        self.rpc = daemon.rpc
        self.leave = threading.Event()
        self.tasks, self.added, self.paused = [], set(), set()

    def run(self):
        for turn in itertools.count():
            if self.leave.wait(0.05):
                return
            with contextlib.suppress(FileNotFoundError, ConnectionError):
                task = {"name": "task", "command": noting(lock=f"task{turn}"), "in": f"{turn % 3 * 100}ms"}
                self.tasks.append(self.rpc("submit", task=task)["id"])
                if turn % 10 == 0:
                    self.rpc("add", job={"name": f"added{turn}", "cron": "@yearly", "command": "true"})
                    self.added.add(f"added{turn}")
                    self.rpc("pause", jobs=[f"added{turn}"])
                    self.paused.add(f"added{turn}")


@contextlib.contextmanager
def under_load(daemon):
    """Afterwards the daemon is up, and all runs have ended."""
    daemon.write_settings(defaults={"workingDirectory": str(daemon.scratch)}, pools={"lock": {"limit": 1}},
                          history={"runsPerJob": 1_000_000})
    daemon.write_jobs(*PERIODIC, *OTHERS)
    daemon.start()
    operator = Operator(daemon)
    operator.start()
    try:
        yield operator
    finally:
        operator.leave.set()
        operator.join()
    operator.tasks.append(daemon.rpc("submit", task={"name": "task", "command": noting()})["id"])
    daemon.rpc("pause", jobs=[job["name"] for job in PERIODIC + OTHERS])
    # In this order, or a run that starts between the two questions would be in neither answer.
    wait_until(lambda: not daemon.history(outcome="waiting") + daemon.history(outcome="running"), "all runs to end")


def draws():
    seed = int(os.environ.get("CRASH_SEED", random.randrange(10**9)))
    print(f"CRASH_SEED={seed}")
    return random.Random(seed)


def judge(daemon, operator):
    """Checks the promises, and gives the number of records of each outcome."""
    notes = collections.defaultdict(list)
    for line in (daemon.scratch / "notes").read_text().splitlines():
        kind, job, run, attempt, due = line.split()
        notes[kind].append((job, int(run), int(attempt), instant(due)))
    history = daemon.history()

    def recorded(*outcomes):
        return {(record["job"], record["id"], record["attempt"], instant(record["due"])) for record in history
                if record["outcome"] in outcomes}

    assert notes["overlap"] == []
    assert repeated((run, attempt) for _, run, attempt, _ in notes["start"]) == []
    assert repeated((job, due, attempt) for job, _, attempt, due in notes["start"] if job != "task") == []
    # A lost run whose record came after the crash has another number than its process saw.
    lost = {(job, due) for job, _, _, due in recorded("lost")}
    ended = recorded("succeeded", "failed")
    assert {note for note in notes["start"] if (note[0], note[3]) not in lost} - ended == set()
    assert ended - set(notes["end"]) == set()
    for job in PERIODIC:
        assert_every_due_time_has_one_record([record for record in history if record["job"] == job["name"]])

    assert repeated(operator.tasks) == []
    assert set(operator.tasks) <= {run for job, run, _, _ in recorded("succeeded", "lost") if job == "task"}
    states = {job["name"]: job["state"] for job in daemon.rpc("list")}
    assert operator.added <= states.keys()
    assert {states[name] for name in operator.paused} <= {"paused"}

    outcomes = collections.Counter(record["outcome"] for record in history)
    commands = len(operator.tasks) + len(operator.added) + len(operator.paused)
    print(f"{len(notes['start'])} attempts started, {commands} commands acknowledged, records: {dict(outcomes)}")
    return outcomes


def repeated(items):
    return [item for item, count in collections.Counter(items).items() if count > 1]


def assert_every_due_time_has_one_record(records):
    spans = sorted((instant(record["due"]), record["count"]) for record in records if record["attempt"] == 1)
    assert len(spans) > 1
    for (due, count), (following, _) in zip(spans, spans[1:]):
        assert abs(following - due - count * PERIOD) < PERIOD / 10, f"{records[0]['job']} after {due}"


def live_a_while(daemon, draw):
    """Usually it gets to work first; now and then it is caught starting up."""
    if draw.random() < 0.2:
        daemon.launch()
        time.sleep(draw.uniform(0, 0.05))
    else:
        daemon.start()
        time.sleep(draw.uniform(0, 0.4))


def test_killing_the_daemon_loses_and_repeats_nothing(daemon):
    draw = draws()
    with under_load(daemon) as operator:
        for _ in range(int(os.environ.get("DAEMON_KILLS", 15))):
            daemon.kill()
            if draw.random() < 0.2:
                wait_until(lambda: not daemon.runner_pid(), "the idle runner to leave")
            live_a_while(daemon, draw)
        daemon.kill()
        daemon.start()
    assert judge(daemon, operator)["lost"] == 0


def test_killing_the_runner_repeats_nothing_and_records_what_was_lost(daemon):
    draw = draws()
    with under_load(daemon) as operator:
        for _ in range(int(os.environ.get("RUNNER_KILLS", 8))):
            runner = wait_until(daemon.runner_pid, "a runner")
            time.sleep(draw.uniform(0, 0.6))
            with contextlib.suppress(ProcessLookupError):
                os.kill(runner, signal.SIGKILL)
            if draw.random() < 0.3:
                daemon.kill()
                daemon.start()
    assert judge(daemon, operator)["lost"] > 0
