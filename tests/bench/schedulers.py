"""How each scheduler is given jobs and started. Each function returns the seconds that it took to be ready."""

import json
import os
import shutil
import signal
import socket
import subprocess
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from trial import ENVIRONMENT, Job, Trial, Words

Jobs = Sequence[Job]


def java(build: Path, *words: str | Path) -> Words:
    return ["java", f"@{build.parent}/peers/java-options", *words]


def write_job_file(trial: Trial, name: str, jobs: Sequence[object]) -> None:
    trial.write(f"config/jobs.d/{name}.json", json.dumps(jobs))


def start_daemon(trial: Trial, ready_name: str = "ready", wrapper: Words = (), outer: Words = ()) -> float:
    """On default settings. The job that says "ready" runs when it is first seen, so a restart needs a new name."""
    write_job_file(trial, "ready", [{"name": ready_name, "fixedRate": "1d", "command": trial.command("ready")}])
    return trial.launch([*wrapper, trial.build / "bin/schedulerd", "--config-dir", trial.folder / "config",
                         "--state-dir", trial.folder / "state", "--socket", trial.folder / "socket"], outer)


def definition(trial: Trial, job: Job) -> dict[str, object]:
    interval = {"fixedRate": f"{job.period}s", "startAt": f"2020-01-01T00:00:00.{job.offset:03}Z"}
    return {"name": job.label, **(interval if job.offset else {"cron": job.cron}), "command": trial.command(job.label)}


def schedulerd(trial: Trial, jobs: Jobs) -> float:
    write_job_file(trial, "jobs", [definition(trial, job) for job in jobs])
    return start_daemon(trial)


def floor(trial: Trial, jobs: Jobs) -> float:
    program = trial.build / "tests/bin/bench_floor"
    numbers = len(jobs), jobs[0].period, jobs[0].offset
    return trial.launch([program, trial.probe, trial.starts_file, *map(str, numbers)])


def probe_and_jobs(trial: Trial, jobs: Jobs) -> Words:
    table = trial.write("jobs", "".join(f"{j.label},{j.period},{j.phase},{j.offset},{j.cron}\n" for j in jobs))
    return [trial.probe, trial.starts_file, table]


def on_jvm(library: str, trial: Trial, jobs: Jobs, *database: str) -> float:
    """With the flags that favour the JVM here: a quick start, a small heap and the cheapest way to launch."""
    flags = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms16m", "-Xss256k",
             "-Djdk.lang.Process.launchMechanism=VFORK"]
    return trial.launch(java(trial.build, *flags, "JavaScheduler", library, *probe_and_jobs(trial, jobs), *database))


def start_postgresql(trial: Trial) -> str:
    """A server of the trial's own with Quartz's tables, on default durability. Gives its URI."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data = trial.folder / "postgresql"
    data.mkdir()
    shutil.chown(data, "postgres")
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    run = partial(subprocess.run, user="postgres", cwd=data, env=ENVIRONMENT, capture_output=True)
    run([programs / "initdb", "--no-sync", "--auth=trust", data], check=True)
    server = trial.cleanup.enter_context(subprocess.Popen(
        [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", data],
        user="postgres", cwd=data, env=ENVIRONMENT, stderr=subprocess.DEVNULL))
    trial.cleanup.callback(server.send_signal, signal.SIGQUIT)

    with zipfile.ZipFile("/usr/share/java/quartz2.jar") as jar:
        tables = jar.read("org/quartz/impl/jdbcjobstore/tables_postgres.sql")
    psql: Words = [programs / "psql", "-h", data, "-p", str(port)]
    trial.wait_for(lambda: run(psql, input=tables).returncode == 0, "PostgreSQL")
    return f"postgresql://127.0.0.1:{port}/postgres?sslmode=disable"


def quartz_on_postgresql(trial: Trial, jobs: Jobs, server: str = "") -> float:
    return on_jvm("quartz", trial, jobs, "jdbc:" + (server or start_postgresql(trial)))


def apscheduler(trial: Trial, jobs: Jobs, database: Words = ()) -> float:
    script = Path(__file__).resolve().parent / "peers/python_scheduler.py"
    return trial.launch(["/usr/bin/python3", script, *probe_and_jobs(trial, jobs), *database])


def apart_from_host(trial: Trial, script: str) -> Words:
    """A shell script with an /etc, /run and spool of its own, so that none of this machine's jobs or units is seen."""
    trial.write("etc/passwd", f"root:x:0:0::{trial.folder}:/bin/sh\n")
    trial.write("etc/group", "root:x:0:\n")
    trial.write("etc/machine-id", "b" * 32 + "\n")
    shutil.copy("/etc/ld.so.cache", trial.folder / "etc")
    mounts = "mount -n --bind etc /etc; mount -n -t tmpfs none /run; mount -n -t tmpfs none /var/spool"
    return ["sh", "-ec", f"{mounts}; {script}"]


def cron(trial: Trial, jobs: Jobs) -> float:
    lines = [f"{job.fields[1]} {job.fields[2]} * * * root {' '.join(trial.command(job.label))}\n" for job in jobs]
    lines_per_file = 9000  # It ignores a file of over 10,000.
    for first in range(0, len(lines), lines_per_file):
        trial.write(f"etc/cron.d/from{first}", "".join(lines[first:first + lines_per_file]))
    trial.write("etc/crontab", f"@reboot root {' '.join(trial.command('ready'))}\n")
    trial.write("etc/pam.d/other", "".join(f"{use} required pam_permit.so\n" for use in ("auth", "account", "session")))
    program = trial.build.parent / "peers/cron/usr/sbin/cron"
    return trial.launch(apart_from_host(trial, f"mkdir -p /var/spool/cron/crontabs; exec '{program}' -f -L 0"))


def in_own_cgroup(trial: Trial) -> Words:
    """Words that move a command to a child of the cgroup that the benchmark is in, which is removed with the trial."""
    mount = subprocess.check_output(["findmnt", "-n", "-f", "-t", "cgroup2", "-o", "TARGET"], text=True).strip()
    cgroup = Path(mount + Path("/proc/self/cgroup").read_text().partition("0::")[2].strip()) / trial.folder.name
    cgroup.mkdir()

    @trial.cleanup.callback
    def remove() -> None:
        trial.wait_for(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "the cgroup to empty")
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)

    return ["sh", "-ec", 'echo 0 >"$0"; exec "$@"', cgroup / "cgroup.procs"]


def systemd(trial: Trial, jobs: Jobs) -> float:
    """A user's manager without capabilities, with a timer for each job and the finest accuracy."""
    unit = "[Unit]\nDefaultDependencies=no\nStartLimitIntervalSec=0\n"
    trial.write("units/probe@.service", f"{unit}[Service]\nExecStart={' '.join(trial.command('%i'))}\nSlice=-.slice\n"
                "StandardOutput=null\nStandardError=null\n")
    for job in jobs:
        second, minute, hour = job.fields
        second = second.replace("/", f".{job.offset:03}/")
        trial.write(f"units/{job.label}.timer", f"{unit}Before=probe@ready.service\n[Timer]\nAccuracySec=1us\n"
                    f"OnCalendar={hour}:{minute}:{second}\nUnit=probe@{job.label}.service\n")
    wanted = ["probe@ready.service", *(f"{job.label}.timer" for job in jobs)]
    trial.write("units/default.target", unit + "".join(f"Wants={name}\n" for name in wanted))
    # The shell stays the first process: in that place, systemd would take itself for the system's manager.
    script = """mount -n -t tmpfs none /sys/fs/cgroup; mount -n -t cgroup2 none /sys/fs/cgroup
        for hidden in /usr/lib/systemd/user*-generators; do mount -n -t tmpfs none "$hidden"; done
        mkdir -p /run/systemd/system /run/user
        export HOME=$PWD XDG_RUNTIME_DIR=/run/user SYSTEMD_UNIT_PATH=$PWD/units
        setpriv --bounding-set=-all --inh-caps=-all /lib/systemd/systemd --user --log-target=console --log-level=err &
        wait"""
    return trial.launch(apart_from_host(trial, script), outer=in_own_cgroup(trial))


SCHEDULERS: dict[str, Callable[[Trial, Jobs], float]] = {
    "schedulerd": schedulerd,
    "floor": floor,
    "jdk": partial(on_jvm, "jdk"),
    "spring": partial(on_jvm, "spring"),
    "quartz": partial(on_jvm, "quartz"),
    "quartz-pg": quartz_on_postgresql,
    "apscheduler": apscheduler,
    "apscheduler-sqlite": partial(apscheduler, database=["jobs.sqlite"]),
    "systemd": systemd,
    "cron": cron,
}
