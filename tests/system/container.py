"""A container with systemd as its pid 1. It boots in a second, has no network and forgets every change."""

import os
import subprocess
from pathlib import Path

from images import run
from machine import PATH, PATIENCE, Machine, eventually

# systemd-nspawn wants a cgroup, a /run and a cgroup2 mount of its own, which a host without systemd does not offer.
BOOT = """
echo $$ >"$CGROUP/cgroup.procs"
exec unshare --cgroup --pid --kill-child --mount-proc --propagation=private sh -ec '
  mount -t tmpfs run /run
  mount -t cgroup2 cgroups /sys/fs/cgroup
  exec systemd-nspawn --quiet --boot --directory="$ROOT" --volatile=overlay --bind-ro="$SHARE:/mnt" --private-network \
    --keep-unit --register=no --link-journal=no --resolv-conf=off --timezone=off --console=pipe'
"""


def own_cgroup():
    mount = run("findmnt", "--noheadings", "--types=cgroup2", "--output=TARGET").split()[0]
    return Path(mount + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())


class Container(Machine):
    def __init__(self, root, share):
        self.cgroup = own_cgroup() / f"schedulerd-test-{os.getpid()}"
        self.cgroup.mkdir()
        environment = {"PATH": PATH, "CGROUP": self.cgroup, "ROOT": root, "SHARE": share}
        self.process = subprocess.Popen(["sh", "-ec", BOOT], env=environment, stdin=subprocess.DEVNULL)
        self.init = None

    def boot(self):
        members = self.cgroup / "payload/init.scope/cgroup.procs"

        def find_init():
            assert self.process.poll() is None, "the container did not start"
            return members.exists() and members.read_text().split()

        self.init = eventually(find_init, "the container's systemd")[0]
        self.wait_until("systemctl is-active multi-user.target")

    def execute(self, script):
        done = subprocess.run(["nsenter", "--all", "--target", self.init, "sh", "-ec", script], env={"PATH": PATH},
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              timeout=PATIENCE)
        return done.returncode, done.stdout

    def power_off(self):
        (self.cgroup / "cgroup.kill").write_text("1")
        self.process.wait()
        eventually(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(), "the container to end")
        for folder, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(folder)
