"""The rows in which other schedulers do the same work."""

import contextlib
import json
import math
import statistics
import subprocess
import time
from collections.abc import Iterator

from figures import Figure, Plan, excused, noted, percentile
from schedulers import SCHEDULERS, java, start_daemon
from trial import Job, Trial, idle_jobs, sleep_until

DURABLE = ("quartz-pg", "apscheduler-sqlite")
TO_THE_SECOND = ("floor", "jdk", "spring", "quartz", "apscheduler", "systemd", *DURABLE)


def lateness_side_by_side(trials: dict[str, tuple[Trial, Job]], runs: int) -> dict[str, list[float]]:
    """The median and p99 of each trial's job, which is due each second, after two runs to warm up."""
    begin = math.ceil(time.time()) + 2
    sleep_until(begin + runs + 1)
    results = {}
    for name, (trial, job) in trials.items():
        late = trial.lateness(job.label, 1, begin, begin + runs, job.offset / 1000)
        results[name] = noted(name, [percentile(late, 50), percentile(late, 99)])
    return results


def lateness(plan: Plan) -> Iterator[Figure]:
    """All run at once, each in its own part of the second, so they also meet the same machine."""
    names = plan.chosen(TO_THE_SECOND)
    with contextlib.ExitStack() as stack:
        trials = {}
        for index, name in enumerate(names):
            trial, job = stack.enter_context(Trial(plan.build)), Job("job0", 1, offset=1000 * index // len(names))
            with excused(name):
                SCHEDULERS[name](trial, [job])
                trials[name] = trial, job
        results = lateness_side_by_side(trials, plan.repeats(300, 15))
    for index, title in enumerate(("Lateness, median", "Lateness, p99")):
        late = {name: values[index] for name, values in results.items()}
        ours, floor = late.pop("schedulerd"), late.pop("floor", None)
        for name, theirs in late.items():
            yield Figure(title, "ms", ours, name, theirs, 0.5 if name in DURABLE else None)
        if floor is not None:
            yield Figure(title, "ms", ours, "floor", floor, None)
        if floor is not None and late:
            best = min(late, key=late.__getitem__)
            yield Figure(f"{title}, above the floor", "ms", ours - floor, best, late[best] - floor, 0.5)


def last_start(plan: Plan, trial: Trial, count: int, period: int) -> float:
    """The median, over some herds, of the milliseconds from their due time to their last start."""
    first = (math.ceil(time.time() / period) + 1) * period  # The herd before it warms up.
    dues = [first + period * turn for turn in range(plan.repeats(3, 1))]
    sleep_until(dues[-1] + period - 0.5)
    starts = trial.starts("job")
    herds = [[start - due for start in starts if -0.1 < start - due < period - 0.1] for due in dues]
    return statistics.median(1000 * late[-1] if len(late) == count else math.inf for late in herds)


def herd(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(1000)

    def work(trial: Trial, name: str) -> list[float]:
        period = 5 if name in (*DURABLE, "systemd") else 3  # Long enough for a herd to pass.
        SCHEDULERS[name](trial, [Job(f"job{index}", period) for index in range(count)])
        return [last_start(plan, trial, count, period)]

    results = plan.measure(TO_THE_SECOND, work)
    ours, = results.pop("schedulerd")
    for name, (theirs,) in results.items():
        target = {"spring": 1, "systemd": 1 / 3, "quartz-pg": 1 / 3}.get(name)
        yield Figure(f"{count:,} due at once, last start", "ms", ours, name, theirs, target)


def start_and_memory(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(100_000)

    def work(trial: Trial, name: str) -> list[float]:
        ready = SCHEDULERS[name](trial, idle_jobs(count))
        time.sleep(2)
        results = [1000 * ready, trial.memory_mib()]
        if name == "schedulerd":
            trial.stop()
            results.append(1000 * start_daemon(trial, "ready-again"))
        return results

    rounds = [plan.measure(("jdk", "spring", "cron"), work) for _ in range(plan.repeats(3, 1))]
    results = {name: list(map(statistics.median, zip(*(each[name] for each in rounds if name in each))))
               for name in rounds[0]}
    first, memory, again = results.pop("schedulerd")
    for name, (ready, their_memory) in results.items():
        target = 0.5 if name == "jdk" else None
        yield Figure(f"First start, {count:,} jobs", "ms", first, name, ready, target)
        yield Figure(f"Restart, {count:,} jobs", "ms", again, name, ready, target)
        yield Figure(f"Memory, {count:,} jobs", "MiB", memory, name, their_memory, 1 if name == "cron" else target)


def micro_benchmarks(plan: Plan, pattern: str, *expressions: str) -> dict[str, float]:
    """Nanoseconds by name."""
    report = subprocess.check_output([plan.build / "tests/bin/bench_micro", f"--benchmark_filter={pattern}",
                                      f"--benchmark_min_time={0.1 if plan.quick else 0.5}", "--benchmark_format=json",
                                      *expressions])
    return {result["name"]: result["real_time"] for result in json.loads(report)["benchmarks"]}


def next_due_time(plan: Plan) -> Iterator[Figure]:
    expressions = plan.expressions
    ours = micro_benchmarks(plan, "^next/", *expressions)
    theirs = {name: subprocess.check_output(java(plan.build, "NextTime", name, *expressions)).split()
              for name in ("quartz", "spring") if name in plan.peers}
    for index, expression in enumerate(expressions):
        able = [(float(times[index]), name) for name, times in theirs.items() if times[index] != b"nan"]
        best, name = min(able, default=(math.nan, "no peer"))
        target = 0.25 if able else None
        yield Figure(f"Next time of `{expression}`", "ns", ours[f"next/{expression}"], name, best, target)
