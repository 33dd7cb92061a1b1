"""The rows in which schedulerd meets other jobs and machines than those of the comparisons."""

import contextlib
import shlex
import time
import zoneinfo
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from beside_peers import last_start, lateness_side_by_side
from figures import Figure, Plan, noted
from schedulers import definition, in_own_cgroup, start_daemon, write_job_file
from trial import Job, Trial, idle_jobs

Fields = dict[str, object]


def start_with_cgroups(trial: Trial) -> float:
    """As the two units have it: the runner is started apart, and a cgroup is its own to divide."""
    script = f"""mount -n -t cgroup2 none /sys/fs/cgroup
        mkdir /sys/fs/cgroup/runs
        export SCHEDULERD_RUNNER_SOCKET=$PWD/runner.sock
        (echo 0 >/sys/fs/cgroup/runs/cgroup.procs; exec '{trial.build}/bin/schedulerd-runner' --state-dir $PWD/state) &
        until [ -d /sys/fs/cgroup/runs/runner ] && [ -S runner.sock ]; do sleep 0.01; done
        exec "$@" """
    (trial.folder / "state").mkdir()
    return start_daemon(trial, wrapper=["sh", "-ec", script, "sh"], outer=in_own_cgroup(trial))


def start_on_slow_disk(trial: Trial) -> float:
    library = trial.build / "tests/bin/libslow_disk.so"
    return start_daemon(trial, wrapper=["env", f"LD_PRELOAD={library}", "SLOW_DISK_MS=10"])


@dataclass(frozen=True)
class Condition:
    name: str
    fields: Callable[[list[str]], Fields] = lambda command: {}
    start: Callable[[Trial], float] = start_daemon

    def apply(self, trial: Trial, jobs: list[Job]) -> None:
        write_job_file(trial, "jobs", [definition(trial, job) | self.fields(trial.command(job.label)) for job in jobs])
        trial.starts_file.chmod(0o666)
        self.start(trial)


CONDITIONS = [
    Condition("plain"),
    Condition("a cgroup for each run", start=start_with_cgroups),
    Condition("a sync of 10 ms", start=start_on_slow_disk),
    Condition("another user", lambda command: {"user": "nobody"}),
    Condition("shell text", lambda command: {"command": shlex.join(command)}),
    Condition("a pool", lambda command: {"pool": "submit"}),
]


def conditions(plan: Plan) -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        trials = {}
        for index, condition in enumerate(CONDITIONS):
            trial, job = stack.enter_context(Trial(plan.build)), Job("job0", 1, offset=50 + 150 * index)
            condition.apply(trial, [job])
            trials[condition.name] = trial, job
        late = {name: median for name, (median, _) in lateness_side_by_side(trials, plan.repeats(60, 10)).items()}
    count, herds = plan.scaled(1000), {}
    for condition in CONDITIONS:
        with Trial(plan.build) as trial:
            condition.apply(trial, [Job(f"job{index}", 4) for index in range(count)])
            herds[condition.name], = noted(condition.name, [last_start(plan, trial, count, 4)])
    for work, times in ("Lateness, median", late), (f"{count:,} due at once", herds):
        plain = times.pop("plain")
        for name, ours in times.items():
            yield Figure(f"{work}, with {name}", "ms", ours, "plain", plain, None)


def shapes(plan: Plan) -> Iterator[Figure]:
    count = plan.scaled(100_000)
    zones = sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})

    def measure(name: str, fields: Callable[[int], Fields], per_file: int = count) -> list[float]:
        with Trial(plan.build) as trial:
            jobs = [definition(trial, job) | fields(index) for index, job in enumerate(idle_jobs(count))]
            for first in range(0, count, per_file):
                write_job_file(trial, f"from{first}", jobs[first:first + per_file])
            ready = 1000 * start_daemon(trial)
            time.sleep(2)
            return noted(name, [ready, trial.memory_mib()])

    plain = measure("plain", lambda index: {})
    for name, fields, per_file in (
        ("in files of ten", lambda index: {}, 10),
        ("in every zone", lambda index: {"zone": zones[index % len(zones)]}, count),
        ("each with its own interval", lambda index: {"cron": None, "fixedRate": f"{86400 + index}s",
                                                      "initialDelay": "1d"}, count),
        ("each with its own environment", lambda index: {"environment": {"TENANT": f"tenant{index}"}}, count),
        ("each with 1 KB of shell text", lambda index: {"command": f"echo {index:09}; " * 62}, count),
    ):
        for work, unit, ours, theirs in zip(("First start", "Memory"), ("ms", "MiB"), measure(name, fields, per_file),
                                            plain):
            yield Figure(f"{work}, {count:,} jobs {name}", unit, ours, "plain", theirs, None)
