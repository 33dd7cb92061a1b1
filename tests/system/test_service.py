"""The service's life, in the container and in the virtual machine: only the latter has the kernel that users have."""

import pytest

from machine import LongRun, eventually

REPLACEMENTS = {
    "restart": "systemctl restart schedulerd",
    "upgrade": "dpkg --install /mnt/schedulerd.deb",
    "crash": "systemctl kill --signal=KILL schedulerd",
}


def test_a_saved_job_runs(machine):
    machine.save_job("greet", fixedRate="1h", user="nobody", command="echo hello from $(id -un)")
    machine.wait_for_outcome("greet", "succeeded")
    assert machine.sh("schedctl logs greet") == "hello from nobody"


def test_reload_keeps_the_daemon_and_the_run(machine):
    run = LongRun(machine, "through-reload")
    daemon = machine.unit("schedulerd", "MainPID")
    machine.write("/etc/schedulerd/jobs.d/fresh.json", '{"cron": "@daily", "command": "true"}')
    machine.sh("systemctl reload schedulerd; schedctl inspect fresh")
    assert machine.unit("schedulerd", "MainPID") == daemon
    run.finish()


@pytest.mark.parametrize("name", REPLACEMENTS)
def test_a_new_daemon_takes_over_the_run(machine, name):
    run = LongRun(machine, f"through-{name}")
    daemon, runner = machine.ctl("status")["pid"], machine.unit("schedulerd-runner", "MainPID")
    machine.sh(REPLACEMENTS[name])
    machine.wait_until(f"! kill -0 {daemon} && schedctl ping")
    assert machine.unit("schedulerd-runner", "MainPID") == runner
    run.finish()


def test_an_idle_runner_takes_up_the_upgraded_program(machine):
    run = LongRun(machine, "outlives-its-runner-program")
    machine.install()
    program = f"readlink /proc/{machine.unit('schedulerd-runner', 'MainPID')}/exe"
    assert machine.sh(program).endswith("(deleted)")
    run.finish()
    machine.wait_until(f"test \"$({program})\" = /usr/libexec/schedulerd/schedulerd-runner")
    assert machine.sh("schedctl submit --wait -- echo still here").endswith("still here")


def test_the_watchdog_restarts_a_frozen_daemon(machine):
    assert machine.unit("schedulerd", "WatchdogUSec") == "1min"
    machine.write("/run/systemd/system/schedulerd.service.d/impatient.conf", "[Service]\nWatchdogSec=6s\n")
    machine.sh("systemctl daemon-reload; systemctl restart schedulerd")
    run = LongRun(machine, "through-freeze")
    daemon = machine.unit("schedulerd", "MainPID")

    feedings = set()
    eventually(lambda: feedings.add(machine.unit("schedulerd", "WatchdogTimestampMonotonic")) or len(feedings) > 3,
               "a healthy daemon to feed the watchdog")
    assert machine.unit("schedulerd", "MainPID") == daemon

    machine.sh(f"kill -STOP {daemon}")
    machine.wait_until(f"! kill -0 {daemon} && schedctl ping")
    assert "Watchdog timeout" in machine.sh("journalctl --unit=schedulerd")
    run.finish()
    machine.sh("rm -r /run/systemd/system/schedulerd.service.d; systemctl daemon-reload; systemctl restart schedulerd")


def test_when_the_runner_dies_its_run_is_lost_and_jobs_go_on(machine):
    LongRun(machine, "orphan")
    machine.sh("systemctl kill --kill-whom=main --signal=KILL schedulerd-runner")
    machine.wait_for_outcome("orphan", "lost")
    assert not machine.holds("pgrep --full 'orphan[.]end'")
    assert machine.sh("schedctl submit --wait -- echo again").endswith("again")


def test_reboot_keeps_phases_and_pauses(guest):
    guest.save_job("daily", fixedRate="24h", command="true")
    guest.save_job("held", fixedRate="24h", initialDelay="1h", command="true")
    guest.save_job("boot", onBoot=True, command="true")
    guest.wait_for_outcome("daily", "succeeded")
    guest.ctl("pause held --reason migration")
    LongRun(guest, "interrupted")
    guest.sh("systemctl restart schedulerd")
    assert guest.history("boot") == []
    due = guest.ctl("inspect daily")["next"]

    guest.reboot()

    guest.wait_for_outcome("boot", "succeeded")
    assert guest.ctl("inspect daily")["next"] == due
    assert len(guest.history("daily")) == 1
    assert guest.ctl("inspect held")["pause"]["reason"] == "migration"
    assert [record["outcome"] for record in guest.history("interrupted")] == ["killed"]
