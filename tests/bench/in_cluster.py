"""The rows in which several daemons share a PostgreSQL server."""

import json
import math
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from beside_peers import last_start, lateness_side_by_side
from figures import Figure, Plan, noted
from schedulers import Jobs, definition, quartz_on_postgresql, start_daemon, start_postgresql, write_job_file
from trial import Job, Trial, descendants


def ask(server: str, query: str) -> float:
    psql = max(Path("/usr/lib/postgresql").glob("*/bin/psql"))
    return float(subprocess.check_output([psql, "-XAtc", query, f"{server}&user=postgres"]))


def start_fleet(trial: Trial, server: str, size: int, jobs: Jobs) -> None:
    """The jobs of all nodes report to `trial`, and the nodes end with it."""
    shared = [{**definition(trial, job), "scope": "cluster", "zone": "UTC", "timeout": "1m"} for job in jobs]
    for number in range(size):
        node = trial.cleanup.enter_context(Trial(trial.build))
        cluster = {"postgres": f"{server}&user=postgres", "node": f"node{number}"}
        node.write("config/schedulerd.json", json.dumps({"cluster": cluster}))
        write_job_file(node, "jobs", shared)
        start_daemon(node)
    trial.wait_for(lambda: bool(trial.starts("job")), "the first run")


def beside_quartz(plan: Plan) -> Iterator[Figure]:
    """Three nodes against one Quartz, which has no rival for its locks."""
    with Trial(plan.build) as database, Trial(plan.build) as ours, Trial(plan.build) as theirs:
        server = start_postgresql(database)
        trials = {"schedulerd": (ours, Job("job0", 1)), "quartz-pg": (theirs, Job("job0", 1, offset=500))}
        start_fleet(ours, server, 3, [trials["schedulerd"][1]])
        quartz_on_postgresql(theirs, [trials["quartz-pg"][1]], server)
        late = lateness_side_by_side(trials, plan.repeats(100, 15))
    for index, title in enumerate(("median", "p99")):
        yield Figure(f"3 nodes: lateness, {title}", "ms", late["schedulerd"][index], "quartz-pg",
                     late["quartz-pg"][index], 0.5)

    count, period = plan.scaled(1000), 5
    herd = [Job(f"job{index}", period) for index in range(count)]
    with Trial(plan.build) as database:
        server = start_postgresql(database)
        with Trial(plan.build) as trial:
            start_fleet(trial, server, 3, herd)
            our_time = last_start(plan, trial, count, period)
        with Trial(plan.build) as trial:
            quartz_on_postgresql(trial, herd, server)
            their_time = last_start(plan, trial, count, period)
    yield Figure(f"3 nodes: {count:,} due at once, last start", "ms", our_time, "quartz-pg", their_time, 0.5)


def server_seconds(database: Trial) -> float:
    """The CPU time of the server's processes."""
    postmaster = int((database.folder / "postgresql/postmaster.pid").read_text().split()[0])
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
             for pid in (postmaster, *descendants(postmaster)) if Path(f"/proc/{pid}").exists())
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def load_of(plan: Plan, size: int, jobs: Jobs) -> list[float]:
    """For each second: the server's milliseconds of CPU, its transactions, and the runs."""
    with Trial(plan.build) as database, Trial(plan.build) as trial:
        server = start_postgresql(database)
        start_fleet(trial, server, size, jobs)

        def totals() -> list[float]:
            return [time.time(), 1000 * server_seconds(database),
                    ask(server, "SELECT sum(xact_commit) FROM pg_stat_database"), len(trial.starts("job"))]

        time.sleep(4)
        before = totals()
        time.sleep(plan.repeats(10, 4))
        seconds, *growth = (after - first for first, after in zip(before, totals()))
    return noted(f"{size} nodes", [amount / seconds for amount in growth])


def database_load(plan: Plan) -> Iterator[Figure]:
    loads = {"1 run a second": [Job("job0", 1)],
             "100 a second, spread out": [Job(f"job{index}", 1, offset=10 * index) for index in range(100)],
             "500 a second, all at once": [Job(f"job{index}", 1) for index in range(500)]}
    for title, jobs in loads.items():
        for size in 3, 30:
            cpu, transactions, runs = load_of(plan, size, jobs)
            yield Figure(f"{size} nodes, {title} ({math.floor(runs + 0.5)} ran, {transactions:.0f} transactions/s): "
                         "the server's CPU", "ms/s", cpu, "one core", 1000, None)
