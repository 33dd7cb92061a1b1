"""Runs schedulerd and talks to it, for the tests in tests/e2e."""

import base64
import contextlib
import datetime
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PATIENCE = 60  # Seconds. Only a test that is about to fail waits this long.

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def program(name):
    """One of the product's programs, or one that is built for the tests alone."""
    folder = Path(os.environ["SCHEDULERD_BIN"]).resolve()
    path = folder / name if (folder / name).exists() else folder.parent / "tests/bin" / name
    assert path.exists(), f"{name} has not been built"
    return path


def wait_until(condition, what=None, timeout=PATIENCE):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.02)
    return value


def instant(text):
    return datetime.datetime.fromisoformat(text)


def by_hand(name, command="true", **fields):
    """A job without triggers."""
    return {"name": name, "triggers": [], "command": command, **fields}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    except OSError:
        return False


def as_user(user):
    """The arguments that make `subprocess` run a program as a user, given by name or number; None is ourselves."""
    if user is None:
        return {}
    return {"user": user, "group": user if isinstance(user, int) else pwd.getpwnam(user).pw_gid, "extra_groups": []}


class Refused(Exception):
    """A JSON-RPC error."""

    def __init__(self, error):
        super().__init__(json.dumps(error, ensure_ascii=False))
        self.code, self.message, self.data = error["code"], error["message"], error.get("data", {})


class Connection:
    """One connection to the control socket."""

    def __init__(self, path, user=None):
        self.socket = socket.socket(socket.AF_UNIX)
        own = os.geteuid()
        try:
            # The kernel notes who we are at the moment of connecting.
            os.seteuid(pwd.getpwnam(user).pw_uid if user else own)
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        finally:
            os.seteuid(own)
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile("rb")
        self.notifications = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def receive(self):
        """The next message, or None if the daemon has closed the connection."""
        with contextlib.suppress(ConnectionResetError):
            if (line := self.lines.readline()).endswith(b"\n"):
                return json.loads(line)
        return None

    def result(self):
        """Reads on to the response. The notifications before it are kept."""
        while (message := self.receive()) and "method" in message:
            self.notifications.append(message["params"])
        if message is None:
            raise ConnectionResetError("the daemon closed the connection")
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def call(self, method, **params):
        self.send(method, **params)
        return self.result()


class Daemon:
    """A schedulerd with folders of its own. `user` runs it as another user, by name or number."""

    wait_until = staticmethod(wait_until)

    def __init__(self, user=None, executable="schedulerd"):
        # Not pytest's tmp_path: other users must get in, and the path of a socket must be short.
        self.root = Path(tempfile.mkdtemp(prefix="schedulerd-test-", dir="/tmp"))
        self.config_dir = self.root / "config"
        self.jobs_dir = self.config_dir / "jobs.d"
        self.state_dir = self.root / "var/state"
        self.socket = self.root / "var/control.sock"
        self.scratch = self.root / "scratch"  # Jobs of any user may write here.
        self.user = user
        self.executable = executable
        self.process = None
        for folder in self.root, self.config_dir, self.jobs_dir:
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
        for folder in self.scratch, self.root / "var", self.root / "reports":
            folder.mkdir()
            folder.chmod(0o1777)
        for name in "stdout", "stderr":
            (self.root / name).touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process:
                self.process.send_signal(signal.SIGCONT)
                self.stop()
        finally:
            self._end_all_processes()
            log = self.log()
            reports = [path.read_text() for path in (self.root / "reports").iterdir()]
            print(f"--- the log of schedulerd ---\n{log[-20000:]}")
            shutil.rmtree(self.root, ignore_errors=True)
        assert not reports, "\n".join(reports)
        assert "runtime error:" not in log

    # Files. Each is replaced in one step, so the daemon never sees half of it.

    def write(self, path, content):
        """`content` is bytes, text, or a value to write as JSON."""
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        draft = self.root / "draft"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.chmod(0o644)
        draft.rename(path)
        return path

    def write_jobs(self, *jobs, file="jobs.json"):
        """Takes jobs, or one whole document: a list, an object with "jobs", text or bytes."""
        is_document = len(jobs) == 1 and not (isinstance(jobs[0], dict) and "name" in jobs[0])
        return self.write(self.jobs_dir / file, jobs[0] if is_document else {"jobs": jobs})

    def write_settings(self, settings=None, **fields):
        return self.write(self.config_dir / "schedulerd.json", fields if settings is None else settings)

    def log(self):
        return (self.root / "stderr").read_text(errors="replace")

    def stdout(self):
        return (self.root / "stdout").read_bytes()

    # The process.

    def launch(self, *arguments, env=None, wrapper=(), **popen_options):
        """Starts the daemon, behind the words of `wrapper`, and does not wait."""
        assert self.process is None, "the daemon has not been stopped"
        command = [*wrapper, self._program(self.executable, self.user), "--config-dir", self.config_dir,
                   "--state-dir", self.state_dir, "--socket", self.socket, *arguments]
        with open(self.root / "stdout", "ab") as stdout, open(self.root / "stderr", "ab") as stderr:
            options = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, **as_user(self.user)}
            self.process = subprocess.Popen(command, env=self.environment(env), **{**options, **popen_options})

    def start(self, *arguments, **options):
        """`launch`, and then waits until it answers."""
        self.launch(*arguments, **options)
        return self.wait_for_answer()

    def wait_for_answer(self):
        def answers():
            assert self.process.poll() is None, f"the daemon exited with {self.wait()}:\n{self.log()}"
            with contextlib.suppress(FileNotFoundError, ConnectionError):
                return self.rpc("ping")

        wait_until(answers, "the daemon to answer")
        return self

    @property
    def pid(self):
        return self.process.pid

    def wait(self):
        """The exit status, once the daemon has ended."""
        status = self.process.wait(PATIENCE)
        self.process = None
        return status

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.log()

    def kill(self):
        self.process.kill()
        self.wait()

    def restart(self):
        self.stop()
        return self.start()

    def runner_pid(self):
        """Of the runner of this state directory, or None. Until they reach their programs, its children look alike."""
        found = {pid for pid in self._processes("cmdline", self.state_dir) if self._read(pid, "comm").startswith(
            b"schedulerd-run")}
        parents = {pid: self._read(pid, "stat").rpartition(b")")[2].split()[1:2] for pid in found}
        return next((pid for pid, parent in parents.items() if parent and int(parent[0]) not in found), None)

    def job_pids(self):
        return self._processes("environ", f"SCHEDULERD_SOCKET={self.socket}")

    def environment(self, extra=None):
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("SCHEDULERD_", "NOTIFY_SOCKET", "WATCHDOG_", "JOURNAL_STREAM"))}
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS":
            inherited[name] = f"{inherited.get(name, '')}:log_path={self.root}/reports/report"
        return {**inherited, **(extra or {})}

    # Clients.

    def connect(self, user=None):
        return Connection(self.socket, user)

    def rpc(self, method, user=None, **params):
        """The result, or raises `Refused`."""
        with self.connect(user) as connection:
            return connection.call(method, **params)

    def ctl(self, *arguments, status=0, user=None, env=None, **run_options):
        """Runs schedctl, and gives the completed process. Checks its exit status, unless `status` is None."""
        command = [self._program("schedctl", user), "--socket", self.socket,
                   *(word if isinstance(word, bytes) else str(word) for word in arguments)]
        options = {"capture_output": True, "text": True, "timeout": PATIENCE, **as_user(user), **run_options}
        done = subprocess.run(command, env=self.environment(env), **options)
        assert status in (None, done.returncode), f"{command} exited with {done.returncode}:\n{done.stderr}"
        return done

    def ctl_json(self, *arguments, **options):
        return json.loads(self.ctl("--json", *arguments, **options).stdout)

    def history(self, job=None, outcome=None, user=None):
        """The records, oldest first."""
        records = self.rpc("history", job=job, limit=0, user=user)[::-1]
        return [record for record in records if outcome in (None, record["outcome"])]

    def wait_for(self, job, outcome, count=1, user=None):
        """The job's records with that outcome, oldest first, once it exists and has `count` of them."""
        def enough():
            with contextlib.suppress(Refused):
                records = self.history(job, outcome, user)
                return records if len(records) >= count else None

        return wait_until(enough, f"{count} of {job}'s records to be {outcome}")

    def run(self, job, user=None):
        """Runs a job by hand, and gives its final record."""
        return self.rpc("wait", runs=[self.rpc("run", job=job, user=user)["id"]], user=user)[0]

    def output(self, user=None, **params):
        """The bytes that the method `logs` gives."""
        with self.connect(user) as connection:
            connection.call("logs", **params)
            return b"".join(base64.b64decode(piece["base64"]) for piece in connection.notifications)

    def _program(self, name, user):
        if user is None:
            return program(name)
        # The build may be in a folder that is closed to other users.
        if not (self.root / "bin").exists():
            shutil.copytree(program("schedulerd").parent, self.root / "bin")
        return self.root / "bin" / name

    @staticmethod
    def _read(pid, file):
        try:
            return Path(f"/proc/{pid}/{file}").read_bytes()
        except OSError:
            return b""

    def _processes(self, file, word):
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return [pid for pid in pids if os.fsencode(word) in self._read(pid, file).split(b"\0")]

    def _end_all_processes(self):
        """The jobs go first, so that the runner can tidy up and leave by itself."""
        def all_gone():
            runner = self.runner_pid()
            for pid in self.job_pids():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if runner:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(runner, signal.SIGCONT)
                    os.kill(runner, signal.SIGTERM if time.monotonic() < deadline else signal.SIGKILL)
            return not runner and not self.job_pids()

        deadline = time.monotonic() + 15
        if self.process:
            self.kill()
        wait_until(all_gone, "the runner and the jobs to end")
