"""`schedulerd --container` as the first process of a pid namespace, under a uid that no user has."""

import json

UID = 54321
JOBS = [
    {"name": "greet", "fixedRate": "1h", "command": "echo $GREETING from $(id -u)"},
    {"name": "endless", "fixedRate": "1h", "killGrace": "1s", "command": "trap '' TERM; echo begun; sleep 999"},
]


def start(machine):
    """Returns the daemon's pid as the machine sees it."""
    machine.sh(f"""
        systemd-run --unit=box --property=Type=exec --property=RemainAfterExit=yes \
          --property=StandardOutput=append:/srv/stdout --setenv=GREETING=hello \
          unshare --pid --fork --mount-proc setpriv --reuid={UID} --regid={UID} --clear-groups schedulerd --container \
          --config-dir /srv/config --state-dir /srv/data/state --socket /srv/data/control.sock""")
    machine.wait_until("schedctl --socket /srv/data/control.sock ping")
    return machine.sh(f"pgrep --exact --uid {UID} schedulerd")


def test_runs_jobs_reaps_strangers_and_ends_runs_on_term(container):
    container.sh(f"systemctl stop schedulerd; install --directory --owner={UID} /srv/data")
    container.write("/srv/config/jobs.d/jobs.json", json.dumps(JOBS))
    daemon = start(container)
    assert container.ctl("--socket /srv/data/control.sock status")["pid"] == 1
    container.wait_until(f"grep -x 'greet: hello from {UID}' /srv/stdout && grep -x 'endless: begun' /srv/stdout")

    linger = "until test -e /srv/end; do sleep 0.1; done"
    container.sh(f"nsenter --pid --target {daemon} setsid --fork sh -c '{linger}' >/dev/null 2>&1")
    stranger = container.sh(f"pgrep --parent {daemon} --exact sh")
    container.sh("touch /srv/end")
    container.wait_until(f"! test -e /proc/{stranger}")

    container.sh(f"kill {daemon}")
    container.wait_until("systemctl show box | grep -E '^SubState=(exited|failed)'")
    assert container.unit("box", "ExecMainStatus") == "0"

    container.sh("systemctl stop box")
    start(container)
    [record] = container.ctl("--socket /srv/data/control.sock history endless")
    assert record["outcome"] == "killed"
