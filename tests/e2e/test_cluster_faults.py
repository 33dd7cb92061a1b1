"""Three hosts, each in a network namespace, are killed, frozen and cut off, and their server crashes."""

import contextlib
import datetime
import itertools
import os
import random
import signal

from fleet import Fleet
from harness import instant, needs_root, wait_until

DUE_TIMES = int(os.environ.get("CLUSTER_DUE_TIMES", 10_000))
JOBS = [f"job{number}" for number in range(50)]
INTERVAL = datetime.timedelta(milliseconds=250)


def definition(number):
    """Some outlast their interval, so that a second copy would show."""
    note = "echo {} $SCHEDULERD_DUE $NODE >> $SCHEDULERD_JOB"
    steps = [note.format("start"), *["sleep 0.4"] * (number % 7 == 0), note.format("end")]
    return {"name": JOBS[number], "fixedRate": "250ms", "shell": ["/bin/sh", "-c"], "command": "; ".join(steps),
            "timeout": "3s", "killGrace": "100ms", "overlap": ["skip", "queue"][number % 2],
            **[{"misfire": "skip"}, {"misfire": "once"}, {"misfire": "all", "misfireLimit": 3}][number % 3]}


class Ordeal:
    def __init__(self, fleet):
        self.fleet = fleet

    def let_others_work(self):
        def starts():
            return sum(len(self.fleet.lines(job)) for job in JOBS[1:7])

        goal = starts() + 24
        wait_until(lambda: starts() >= goal, "more runs")

    def until_given_up(self, node):
        witness = self.fleet.others(node)[0]
        wait_until(lambda: (living := witness.living_nodes()) and node.name not in living, f"{node.name} to be missed")
        self.let_others_work()

    def kill_daemon(self, node):
        node.kill()
        self.fleet.start_node(node)

    def kill_host(self, node):
        runner = node.runner_pid()
        node.kill()
        os.kill(runner, signal.SIGKILL)
        self.until_given_up(node)
        self.fleet.start_node(node)

    def freeze(self, node):
        pids = node.pid, node.runner_pid()
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        self.until_given_up(node)
        for pid in pids:
            os.kill(pid, signal.SIGCONT)

    def cut_off(self, node):
        self.fleet.network.plug(node.name, False)
        self.until_given_up(node)
        self.fleet.network.plug(node.name, True)

    def crash_server(self, node):
        self.fleet.server.stop()
        wait_until(lambda: node.problems("cluster"))
        self.fleet.server.start()


def check_what_was_written(lines):
    """Gives the node of each due time that started."""
    starts, running = {}, None
    for event, due, node in lines:
        if event == "start":
            assert due not in starts, f"{due} started twice"
            starts[due], running = node, due
        else:
            assert due == running, f"{due} overlapped {running}"
    return starts


def check_records(records, starts):
    """Gives the number of due times."""
    records = sorted(records, key=lambda record: instant(record["due"]))
    for record, following in itertools.pairwise(records):
        assert instant(record["due"]) + record["count"] * INTERVAL == instant(following["due"]), (record, following)
    for record in records:
        node = starts.pop(record["due"], None)
        assert node in (None, record["node"]), record
        if record["outcome"] in ("succeeded", "skipped", "missed"):
            assert (node is not None) == (record["outcome"] == "succeeded"), record
    assert not starts, "a run has no record"
    return sum(record["count"] for record in records)


def settled_history(fleet, job):
    """The job's records, once none is open and all hosts have the same."""
    def unsettled():
        views = [{(r["due"], r["outcome"], r["count"], r["node"]) for r in node.history(job)} for node in fleet.nodes]
        agreed = {record for record in set.intersection(*views) if record[1] not in ("waiting", "running")}
        return {node.name: view - agreed for node, view in zip(fleet.nodes, views) if view != agreed}

    with contextlib.suppress(AssertionError):
        wait_until(lambda: not unsettled())
    assert not unsettled(), f"{job}: {unsettled()}"
    return fleet.nodes[0].history(job)


@needs_root
def test_no_due_time_starts_twice_or_overlaps_and_each_is_accounted_for():
    with Fleet(cabled=True) as fleet:
        for node in fleet.nodes:
            node.write_settings(cluster=node.cluster, history={"runsPerJob": 1_000_000})
        fleet.start(*map(definition, range(len(JOBS))))
        ordeal, dice = Ordeal(fleet), random.Random(1)
        ordeal.let_others_work()
        end = datetime.datetime.now() + (DUE_TIMES / len(JOBS) + 8) * INTERVAL
        mishaps = [ordeal.kill_daemon, ordeal.kill_host, ordeal.freeze, ordeal.cut_off, ordeal.crash_server]
        for count, mishap in enumerate(itertools.cycle(mishaps)):
            if count >= len(mishaps) and datetime.datetime.now() > end:
                break
            mishap(dice.choice(fleet.nodes))
            wait_until(lambda: all(len(node.living_nodes()) == 3 for node in fleet.nodes), "all to be back")
            ordeal.let_others_work()

        now = datetime.datetime.now(datetime.timezone.utc)
        for job in JOBS:
            wait_until(lambda: instant(fleet.lines(job)[-1][1]) > now, f"{job} to go on")
        fleet.write_jobs()
        wait_until(lambda: not any(node.rpc("list") for node in fleet.nodes))

        due_times, nodes = 0, []
        for job in JOBS:
            records = settled_history(fleet, job)
            starts = check_what_was_written(fleet.lines(job))
            nodes += starts.values()
            due_times += check_records(records, starts)
        print(f"{due_times} due times, {count} mishaps, starts by node: { {n: nodes.count(n) for n in set(nodes)} }")
        assert due_times >= DUE_TIMES and set(nodes) == {"a", "b", "c"}
