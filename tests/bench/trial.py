"""One scheduler at work in a scratch folder, seen from outside through the probe and /proc."""

import bisect
import contextlib
import math
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "TZ": "UTC"}
DAY = 86400

Words = Sequence[str | Path]


class Failed(Exception):
    """A scheduler did not do the work, so there is no figure."""


@dataclass(frozen=True)
class Job:
    """Due whenever the Unix time is `phase` past a multiple of `period`, which is a day or divides a minute.

    With an `offset` it is due that many milliseconds later. Cron cannot say that, so it becomes an interval.
    """

    label: str
    period: int
    phase: int = 0
    offset: int = 0

    @property
    def fields(self) -> tuple[str, str, str]:
        """The second, minute and hour, in a form that every scheduler reads."""
        if self.period < DAY:
            return f"0/{self.period}", "*", "*"
        return str(self.phase % 60), str(self.phase // 60 % 60), str(self.phase // 3600)

    @property
    def cron(self) -> str:
        return " ".join(self.fields) + " * * ?"


def idle_jobs(count: int) -> list[Job]:
    """Daily jobs at many different times, of which none comes in the next three hours."""
    soonest = int(time.time()) + 3 * 3600
    return [Job(f"idle{index}", DAY, (soonest + index * 7 % (20 * 3600)) % DAY) for index in range(count)]


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.time()))


def descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                yield child
                yield from descendants(child)


def status_of(path: Path) -> dict[str, str]:
    """The first word of each line of a status file; empty once its process has gone."""
    try:
        lines = [line.split() for line in path.read_text().splitlines()]
    except OSError:
        return {}
    return {words[0].rstrip(":"): words[1] for words in lines if len(words) > 1}


class Trial:
    """Leaving it ends every process that it started, and removes its folder."""

    def __init__(self, build: Path) -> None:
        self.cleanup = contextlib.ExitStack()
        self.build = build
        self.probe = build / "tests/bin/bench_probe"
        # Not /tmp, which may be in memory, where a sync costs nothing.
        self.folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir="/var/tmp")))
        self.folder.chmod(0o755)
        self.starts_file = self.write("starts", "")
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, *_: object) -> None:
        with self.cleanup:
            self.stop()

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def command(self, label: str) -> list[str]:
        return [str(self.probe), str(self.starts_file), label]

    def launch(self, words: Words, outer: Words = (), patience: float = 120) -> float:
        """Runs `words` in namespaces of their own. Gives the seconds until they ran the probe as "ready"."""
        self.starts_file.write_text("")
        isolated = [*outer, "unshare", "--pid", "--cgroup", "--fork", "--kill-child", "--mount-proc", *words]
        with open(self.folder / "log", "wb") as log:
            launched = time.time()
            self._process = subprocess.Popen(isolated, env=ENVIRONMENT, cwd=self.folder, stdin=subprocess.DEVNULL,
                                             stdout=log, stderr=log)
        self.wait_for(lambda: bool(self.starts("ready")), "it to be ready", patience)
        return self.starts("ready")[0] - launched

    def stop(self) -> None:
        """A pid namespace ends with its first process."""
        if self._process is not None and self._process.poll() is None:
            os.kill(next(descendants(self._process.pid), self._process.pid), signal.SIGKILL)
            self._process.wait()
        self._process = None

    def wait_for(self, condition: Callable[[], bool], what: str, patience: float = 120, pause: float = 0.05) -> None:
        deadline = time.monotonic() + patience
        while not condition():
            if time.monotonic() > deadline or (self._process is not None and self._process.poll() is not None):
                log = self.folder / "log"
                raise Failed(f"gave up waiting for {what}\n{log.read_text()[-1500:] if log.exists() else ''}")
            time.sleep(pause)

    def starts(self, prefix: str) -> list[float]:
        """When the probes started whose label begins with `prefix`, in order."""
        lines = (line.partition(" ") for line in self.starts_file.read_text().splitlines())
        return sorted(float(moment) for moment, _, label in lines if label.startswith(prefix))

    def wait_for_starts(self, count: int, patience: float) -> None:
        """Seldom and cheaply, since the machine is being measured."""
        lines = 0

        def enough() -> bool:
            nonlocal lines
            lines += starts.read().count(b"\n")
            return lines > count

        with open(self.starts_file, "rb") as starts:
            self.wait_for(enough, f"{count} runs", patience, pause=1)

    def lateness(self, label: str, period: float, begin: float, end: float, offset: float = 0) -> list[float]:
        """The milliseconds from each due time to the next start, sorted.

        The due times are `offset` past each multiple of `period` from `begin` up to `end`.
        """
        sleep_until(end + 0.5)
        starts = [*self.starts(label), math.inf]
        dues = (tick * period + offset for tick in range(math.ceil(begin / period), math.ceil(end / period)))
        # Some schedulers start a little early.
        return sorted(1000 * (starts[bisect.bisect_left(starts, due - period / 10)] - due) for due in dues)

    def _own_processes(self) -> list[Path]:
        """The scheduler's processes: neither its jobs nor the shells around it."""
        assert self._process is not None
        folders = [Path(f"/proc/{pid}") for pid in descendants(self._process.pid)]
        others = ("bench_probe", "sleep", "head", "sh")
        return [folder for folder in folders if status_of(folder / "status").get("Name", "sh") not in others]

    def memory_mib(self, peak: bool = False) -> float:
        field = "VmHWM" if peak else "VmRSS"
        return sum(int(status_of(folder / "status").get(field, 0)) for folder in self._own_processes()) / 1024

    def wake_ups(self) -> int:
        threads = (status for folder in self._own_processes() for status in folder.glob("task/*/status"))
        return sum(int(status_of(thread).get("voluntary_ctxt_switches", 0)) for thread in threads)
