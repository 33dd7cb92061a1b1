"""The rows in which schedulerd is held against a budget, or against itself with less to do."""

import json
import math
import os
import shutil
import statistics
import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

from beside_peers import lateness_side_by_side, micro_benchmarks
from figures import Figure, Plan
from schedulers import floor, schedulerd, start_daemon, write_job_file
from trial import ENVIRONMENT, Failed, Job, Trial, idle_jobs

PULSE = 0.05


def schedctl(trial: Trial, *words: str, stdin: Path = Path(os.devnull)) -> float:
    """The milliseconds that the whole process took."""
    program = str(trial.build / "bin/schedctl")
    files = [(os.POSIX_SPAWN_OPEN, 0, str(stdin), os.O_RDONLY, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    environment = {**ENVIRONMENT, "SCHEDULERD_SOCKET": str(trial.folder / "socket")}
    begin = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, [program, *words], environment, file_actions=files), 0)
    if status != 0:
        raise Failed(f"schedctl {' '.join(words)} failed")
    return 1000 * (time.perf_counter() - begin)


def submit(trial: Trial, task: object, count: int) -> float:
    return schedctl(trial, "submit", "--batch", stdin=trial.write("batch", f"{json.dumps(task)}\n" * count))


def start_with_pulse(trial: Trial, jobs: Sequence[Job], pools: object = None) -> float:
    """Starts the daemon with a job that is due at each multiple of PULSE. Gives its median lateness when quiet."""
    trial.write("config/schedulerd.json", json.dumps({"pools": pools}))
    write_job_file(trial, "pulse", [{"name": "pulse", "fixedRate": f"{PULSE}s", "overlap": "allow",
                                     "startAt": "2020-01-01T00:00:00Z", "command": trial.command("pulse")}])
    schedulerd(trial, jobs)
    return statistics.median(trial.lateness("pulse", PULSE, time.time() + 1, time.time() + 3))


def pulse_since(trial: Trial, begin: float) -> list[float]:
    return trial.lateness("pulse", PULSE, begin, time.time() + PULSE)


def idle(plan: Plan) -> Iterator[Figure]:
    seconds = plan.repeats(20, 3)
    with Trial(plan.build) as trial:
        schedulerd(trial, idle_jobs(10))
        time.sleep(plan.repeats(5, 2))
        before = trial.wake_ups()
        time.sleep(seconds)
        yield Figure(f"Idle for {seconds} s, without a watchdog", "wake-ups", trial.wake_ups() - before, "budget", 0)
        yield Figure("Memory, 10 jobs", "MiB", trial.memory_mib(), "budget", 12)


def start_afresh(trial: Trial) -> float:
    trial.stop()
    shutil.rmtree(trial.folder / "state")
    return start_daemon(trial)


def million(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(100_000)
    with Trial(plan.build) as fewer, Trial(plan.build) as more:
        trials = {"fewer": (fewer, Job("job0", 1, offset=250)), "more": (more, Job("job0", 1, offset=750))}
        for (trial, job), size in zip(trials.values(), (count, 10 * count)):
            schedulerd(trial, [job, *idle_jobs(size)])
        rounds = [[1000 * start_afresh(trial) for trial in (fewer, more)] for _ in range(plan.repeats(5, 1))]
        ready = list(map(statistics.median, zip(*rounds)))
        late = [median for median, _ in lateness_side_by_side(trials, plan.repeats(30, 5)).values()]
        memory = [fewer.memory_mib(), more.memory_mib()]
    for work, unit, (small, large), target in (("First start", "ms", ready, 12), ("Memory", "MiB", memory, 12),
                                               ("Lateness, median", "ms", late, 1.1)):
        yield Figure(f"{work}, {10 * count:,} jobs", unit, large, f"{count:,} jobs", small, target)


def reload(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(100_000)
    with Trial(plan.build) as trial:
        quiet = start_with_pulse(trial, idle_jobs(count))
        begin, waits = time.time(), []
        for label in (f"new{turn}." for turn in range(plan.repeats(20, 5))):
            write_job_file(trial, "small", [{"name": label, "fixedRate": "1d", "command": trial.command(label)}])
            asked = time.time()
            schedctl(trial, "reload")
            trial.wait_for(lambda: bool(trial.starts(label)), "the new job")
            waits.append(1000 * (trial.starts(label)[0] - asked))
        yield Figure(f"Reload beside {count:,} jobs, to the first run", "ms", statistics.median(waits), "budget", 50)
        yield Figure("Worst delay of another job by it", "ms", pulse_since(trial, begin)[-1] - quiet, "budget", 5)


def fill_history(trial: Trial, records: int) -> None:
    """By real runs, of as many jobs as it takes to keep that many. Afterwards those are due once a year."""
    def define(**when: object) -> None:
        write_job_file(trial, "fillers", [{"name": f"filler{index}", **when, "command": trial.command("filler")}
                                          for index in range(records // 1000 + 10)])
        schedctl(trial, "reload")

    define(fixedDelay=100)
    trial.wait_for_starts(records, patience=60 + records / 100)
    define(cron="@yearly")
    time.sleep(2)


def quick_commands(plan: Plan) -> Iterator[Figure]:
    budgeted = ["ping", "inspect filler0", "history filler0", "why filler0", "pause idle0 --reason turn{turn}",
                "add added{turn} --cron @yearly -- true"]
    others = ["status", "list filler0", "next filler0", "logs filler0", "history --failed", "export filler0",
              "timeline filler0", "reschedule idle1 --in 1h", "resume idle0", "remove added{turn}",
              "run filler1 --wait", "submit --wait -- true", "reload"]
    jobs, records = plan.scaled(100_000, least=10), plan.scaled(plan.repeats(1_000_000, 20_000))
    with Trial(plan.build) as small, Trial(plan.build) as large:
        for trial, job_count, record_count in (small, 10, 10), (large, jobs, records):
            schedulerd(trial, idle_jobs(job_count))
            fill_history(trial, record_count)
        for command in budgeted + others:
            # In turns, so that both meet the same machine.
            times = [[schedctl(trial, *command.format(turn=turn).split()) for trial in (small, large)]
                     for turn in range(plan.repeats(100, 20))]
            with_few, with_many = map(statistics.median, zip(*times))
            work = f"`{command}`, {jobs:,} jobs and {records:,} records"
            if command in budgeted:
                yield Figure(work, "ms", with_many, "budget", 5)
            yield Figure(work, "ms", with_many, "10 jobs", with_few, 1.1 if command in budgeted else None)


def bulk_commands(plan: Plan) -> Iterator[Figure]:
    commands = ["list", "list --json", "export", "check --config-dir {0}/config", "metrics", "timeline",
                "import crontab {0}/crontab"]

    def measure(count: int) -> list[float]:
        with Trial(plan.build) as trial:
            jobs = idle_jobs(count)
            trial.write("crontab", "".join(f"{j.fields[1]} {j.fields[2]} * * * /bin/echo {j.label}\n" for j in jobs))
            quiet = start_with_pulse(trial, jobs)
            begin = time.time()
            times = [statistics.median(schedctl(trial, *command.format(trial.folder).split())
                                       for _ in range(plan.repeats(3, 1))) for command in commands]
            late = pulse_since(trial, begin)
            return [*times, statistics.median(late), late[-1], quiet]

    count = plan.scaled(10_000)
    fewer, more = measure(count), measure(10 * count)
    for command, small, large in zip(commands, fewer, more):
        work = f"`{command.partition(' --config')[0].partition(' {')[0]}`, {10 * count:,} jobs"
        yield Figure(work, "ms", large, "budget", 1000)
        yield Figure(work, "ms", large, f"{count:,} jobs", small, 12)
    median, worst, quiet = more[len(commands):]
    yield Figure("Lateness meanwhile, median", "ms", median, "quiet", quiet, 2)
    yield Figure("Lateness meanwhile, worst", "ms", worst, "quiet", quiet, None)


def engine(plan: Plan) -> Iterator[Figure]:
    micro = micro_benchmarks(plan, "^catch_up")
    yield Figure("Catching up after ten years", "µs", micro["catch_up/ten_years"] / 1e3, "ten minutes",
                 micro["catch_up/ten_minutes"] / 1e3, 1.1)
    with Trial(plan.build) as trial:
        jobs = [{"name": f"job{index}", "cron": f"{index % 60} * * * *", "command": "true"} for index in range(100)]
        year = ["simulate", str(trial.write("hourly.json", json.dumps(jobs))), "--from", "2027-01-01", "--for", "365d"]
        for name, words in ("`simulate`", year), ("`simulate --json`", [*year, "--json"]):
            took = statistics.median(schedctl(trial, *words) for _ in range(3))
            yield Figure(f"{name}, a year of 100 hourly jobs", "ms", took, "budget", 2000)


def batch(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(plan.repeats(100_000, 10_000), least=2)

    def microseconds_per_start(trial: Trial) -> float:
        trial.wait_for_starts(count, patience=60 + count / 100)
        starts = trial.starts("job")
        return 1e6 * (starts[count - 1] - starts[0]) / (count - 1)

    with Trial(plan.build) as trial:
        floor(trial, [Job("job", 1)] * count)
        bare = microseconds_per_start(trial)
    with Trial(plan.build) as trial:
        schedulerd(trial, [])
        due = datetime.fromtimestamp(math.ceil(time.time() + 1 + count / 10_000), timezone.utc).isoformat()
        accepted = submit(trial, {"at": due, "command": trial.command("job")}, count)
        yield Figure(f"`submit --batch` of {count:,}, each", "µs", 1000 * accepted / count, "20,000 a second", 50)
        yield Figure("Draining them, each", "µs", microseconds_per_start(trial), "floor", bare, 1 / 0.7)


def load(plan: Plan) -> Iterator[Figure]:
    live, mebibytes = plan.scaled(2000), plan.scaled(1024)

    def figures(work: str, trial: Trial, begin: float, quiet: float, memory: float) -> Iterator[Figure]:
        yield Figure(f"Peak memory, {work}", "MiB", trial.memory_mib(peak=True), "quiet", memory, 2)
        yield Figure(f"Lateness, median, {work}", "ms", statistics.median(pulse_since(trial, begin)), "quiet", quiet, 2)

    with Trial(plan.build) as trial:
        quiet, memory = start_with_pulse(trial, [], {"wide": {"limit": live}}), trial.memory_mib()
        submit(trial, {"pool": "wide", "command": f"{' '.join(trial.command('live'))}; exec sleep 1h"}, live)
        trial.wait_for(lambda: len(trial.starts("live")) == live, f"{live} live runs")
        begin = time.time()
        time.sleep(plan.repeats(10, 3))
        yield from figures(f"{live:,} live runs", trial, begin, quiet, memory)
    with Trial(plan.build) as trial:
        quiet, memory = start_with_pulse(trial, []), trial.memory_mib()
        begin = time.time()
        schedctl(trial, "submit", "--wait", "--", "head", "-c", f"{mebibytes}M", "/dev/zero")
        yield from figures(f"{mebibytes:,} MiB of output", trial, begin, quiet, memory)
