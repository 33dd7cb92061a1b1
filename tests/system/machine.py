"""What the tests do to a Debian system, whether it is a container or a virtual machine."""

import json
import shlex
import time

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PATIENCE = 180  # seconds; an emulated guest on a busy host is slow
UNITS = "schedulerd.service schedulerd-runner.service"


def eventually(condition, what):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return value


class Machine:
    """A booted system that has the package at /mnt/schedulerd.deb."""

    def execute(self, script):
        """Runs a shell script as root, and returns its status and all that it printed."""
        raise NotImplementedError

    def sh(self, script):
        status, output = self.execute(script)
        assert status == 0, f"{script}\nexited with {status}:\n{output}"
        return output.strip()

    def holds(self, script):
        return self.execute(script)[0] == 0

    def wait_until(self, script):
        eventually(lambda: self.holds(script), script)

    def write(self, path, text):
        self.sh(f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} >{path}")

    def lines(self, path):
        return self.sh(f"touch {path}; cat {path}").splitlines()

    def install(self):
        """Over an installed package, dpkg takes all the steps of an upgrade."""
        self.sh("dpkg --install /mnt/schedulerd.deb")

    def unit(self, name, setting):
        return self.sh(f"systemctl show --value --property={setting} {name}")

    def ctl(self, arguments):
        return json.loads(self.sh(f"schedctl --json {arguments}"))

    def save_job(self, name, **fields):
        """Saves a job file, which must be enough for the daemon to load it."""
        self.write(f"/etc/schedulerd/jobs.d/{name}.json", json.dumps(fields))
        self.wait_until(f"schedctl inspect {name}")

    def history(self, job):
        """Oldest first."""
        return self.ctl(f"history {job} --limit 0")[::-1]

    def wait_for_outcome(self, job, outcome):
        def found():
            return next((record for record in self.history(job) if record["outcome"] == outcome), None)

        return eventually(found, f"a record of {job} that is {outcome}")

    def journal(self):
        return self.execute("journalctl --no-pager --lines=60 --unit='schedulerd*'")[1]


class LongRun:
    """A run that lasts until `finish`, which checks that nothing of it was lost meanwhile."""

    def __init__(self, machine, name):
        self.machine = machine
        self.name = name
        machine.save_job(name, triggers=[], successExitCodes=[7], command=(
            f"echo before; echo started >>/run/{name}.starts; "
            f"until test -e /run/{name}.end; do sleep 0.5; done; echo after; exit 7"))
        machine.ctl(f"run {name}")
        machine.wait_until(f"test -s /run/{name}.starts")

    def finish(self):
        machine, name = self.machine, self.name
        assert [record["outcome"] for record in machine.history(name)] == ["running"]
        machine.sh(f"touch /run/{name}.end")
        assert machine.wait_for_outcome(name, "succeeded")["exitCode"] == 7
        assert machine.sh(f"schedctl logs {name}").splitlines() == ["before", "after"]
        assert machine.lines(f"/run/{name}.starts") == ["started"]
