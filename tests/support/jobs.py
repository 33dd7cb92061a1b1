"""Job definitions and the files that jobs write, for the tests in tests/e2e."""

from harness import wait_until

UNTIL_GATE = "until [ -e gate ]; do sleep 0.02; done"


def manual(command, name="job", **fields):
    return {"name": name, "triggers": [], "command": command, **fields}


def start_in_scratch(daemon, *jobs, **settings):
    """Starts the daemon with jobs that run in its scratch folder."""
    daemon.write_settings(defaults={"workingDirectory": str(daemon.scratch)}, **settings)
    daemon.write_jobs(*jobs)
    daemon.start()


def open_gate(daemon):
    (daemon.scratch / "gate").touch()


def lines_of(daemon, file, count=1):
    """The lines of a file in the scratch folder, once it has `count` of them."""
    path = daemon.scratch / file
    wait_until(lambda: path.exists() and path.read_text().count("\n") >= count, f"{count} lines in {file}")
    return path.read_text().splitlines()
