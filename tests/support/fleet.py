"""A PostgreSQL server, and daemons that share it."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import Daemon, as_user, wait_until

PASSWORD = "hunter2-secret"


def ip(*words):
    subprocess.run(["ip", *words], check=True)


class Network:
    """A namespace for the server, and one for each host with a cable of its own to it."""

    def __init__(self):
        self.spaces = []
        self.server = self._space("db")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for space in self.spaces:
            ip("netns", "delete", space)

    def _space(self, name):
        space = f"schedulerd-{os.getpid()}-{name}"
        ip("netns", "add", space)
        self.spaces.append(space)
        return space

    def add_host(self, name):
        """Gives its namespace, and the address at which it finds the server."""
        space, subnet = self._space(name), f"10.99.{len(self.spaces)}"
        ip("-n", self.server, "link", "add", f"to-{name}", "type", "veth", "peer", "cable", "netns", space)
        for where, device, end in (self.server, f"to-{name}", 1), (space, "cable", 2):
            ip("-n", where, "address", "add", f"{subnet}.{end}/24", "dev", device)
            ip("-n", where, "link", "set", device, "up")
        return space, f"{subnet}.1"

    def plug(self, name, plugged):
        """Without the plug, packets vanish and neither end is told."""
        ip("-n", self.server, "link", "set", f"to-{name}", "up" if plugged else "down")


class Server:
    """Listens on a Unix socket, and within `network` also on TCP."""

    def __init__(self, network=None):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.root = Path(tempfile.mkdtemp(prefix="schedulerd-pg-", dir="/tmp"))
        self.network = network
        self.user = "nobody" if os.geteuid() == 0 else None
        self.running = False
        if self.user:
            shutil.chown(self.root, self.user)
        self.root.chmod(0o755)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
        (self.root / "data/pg_hba.conf").write_text(
            "local all postgres trust\nlocal all all scram-sha-256\nhost all all all scram-sha-256\n")
        with open(self.root / "data/postgresql.conf", "a") as settings:
            settings.write(f"unix_socket_directories = '{self.root}'\nlisten_addresses = '{'*' if network else ''}'\n")

    def __enter__(self):
        self.start()
        self.sql(f"CREATE ROLE fleet LOGIN PASSWORD '{PASSWORD}'", database="postgres")
        self.sql("CREATE DATABASE fleet OWNER fleet", database="postgres")
        return self

    def __exit__(self, *_):
        if self.running:
            self.stop()
        print("--- the log of PostgreSQL ---\n" + (self.root / "log").read_text()[-5000:])
        shutil.rmtree(self.root)

    def _run(self, name, *arguments):
        command, user = [self.programs / name, *arguments], as_user(self.user)
        if self.network:
            command, user = ["ip", "netns", "exec", self.network.server, "runuser", "-u", self.user, "--", *command], {}
        subprocess.run(command, env={**os.environ, "PGDATA": str(self.root / "data")}, cwd="/", check=True,
                       stdout=subprocess.DEVNULL, **user)

    def start(self):
        self._run("pg_ctl", "start", "--log", self.root / "log")
        self.running = True

    def stop(self, mode="immediate"):
        """By default as in a crash."""
        self._run("pg_ctl", "stop", "--mode", mode)
        self.running = False

    @contextlib.contextmanager
    def frozen(self):
        postmaster = (self.root / "data/postmaster.pid").read_text().split()[0]
        pids = [postmaster, *self.sql("SELECT pid FROM pg_stat_activity WHERE usename = 'fleet'").split()]
        for pid in pids:
            os.kill(int(pid), signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(int(pid), signal.SIGCONT)

    def sql(self, statement, database="fleet"):
        command = [self.programs / "psql", "-XAtq", "-h", self.root, "-U", "postgres", "-c", statement, database]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def address(self, host=None):
        return f"host={host or self.root} user=fleet dbname=fleet password={PASSWORD}"


class Node(Daemon):
    def __init__(self, name, server):
        super().__init__()
        self.name = name
        self.space, host = server.network.add_host(name) if server.network else (None, None)
        self.cluster = {"postgres": server.address(host), "node": name}
        self.write_settings(cluster=self.cluster)

    def launch(self, *arguments, **options):
        super().launch(*arguments, wrapper=["ip", "netns", "exec", self.space] if self.space else [], **options)

    def problems(self, kind):
        return [problem for problem in self.rpc("status")["problems"] if problem["kind"] == kind]

    def living_nodes(self):
        cluster = self.rpc("status")["cluster"]
        return [node["name"] for node in cluster["nodes"] if node["alive"] and cluster["connected"]]


class Fleet(contextlib.ExitStack):
    """Three nodes, "a", "b" and "c", which have not been started."""

    def __init__(self, cabled=False):
        super().__init__()
        with contextlib.ExitStack() as parts:
            self.network = parts.enter_context(Network()) if cabled else None
            self.server = parts.enter_context(Server(self.network))
            self.nodes = [parts.enter_context(Node(name, self.server)) for name in "abc"]
            self.push(parts.pop_all())
        self.scratch = self.nodes[0].scratch

    def __getitem__(self, name):
        return next(node for node in self.nodes if node.name == name)

    def others(self, node):
        return [other for other in self.nodes if other is not node]

    def write_jobs(self, *jobs):
        """Each job knows its host as $NODE, and has the same working directory on all."""
        for node in self.nodes:
            defaults = {"scope": "cluster", "zone": "UTC", "workingDirectory": str(self.scratch),
                        "inheritEnvironment": True}
            node.write_jobs({"defaults": defaults, "jobs": jobs})

    def start_node(self, node):
        node.start(env={"NODE": node.name})

    def start(self, *jobs):
        self.write_jobs(*jobs)
        for node in self.nodes:
            node.launch(env={"NODE": node.name})
        for node in self.nodes:
            node.wait_for_answer()
            wait_until(lambda: len(node.living_nodes()) == 3, f"{node.name} to see all")

    def lines(self, file):
        """What jobs have written to that file, each line split into words."""
        path = self.scratch / file
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def wait_for_lines(self, file, count=1):
        return wait_until(lambda: len(lines := self.lines(file)) >= count and lines, f"{count} lines in {file}")
