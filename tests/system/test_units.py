"""How the daemon gets on with systemd: readiness, the journal, its sandbox, and a user's own manager."""

import json

from machine import UNITS, eventually


def entries(machine, matches):
    lines = machine.sh(f"journalctl --output=json --unit=schedulerd {matches}").splitlines()
    return [json.loads(line) for line in lines]


def test_units_are_valid(container):
    assert container.sh(f"systemd-analyze verify --man=no {UNITS}") == ""


def test_the_daemon_answers_once_systemd_calls_it_ready(container):
    container.save_job("one", cron="@daily", command="true")
    container.sh(f"systemctl stop {UNITS}; systemctl start schedulerd; schedctl run one --wait")
    assert "1 job" in container.unit("schedulerd", "StatusText")


def test_reloading_a_broken_file_fails_and_the_daemon_goes_on(container):
    container.write("/etc/schedulerd/jobs.d/broken.json", '{"cron": "@daily"')
    assert not container.holds("systemctl reload schedulerd")
    assert container.unit("schedulerd", "ActiveState") == "active"
    assert any("broken.json" in entry["MESSAGE"] for entry in entries(container, "--priority=err"))


def test_the_journal_has_priorities_and_filters_by_job(container):
    container.save_job("good", fixedRate="1h", command="true")
    container.save_job("bad", fixedRate="1h", command="echo out of paper; exit 3")
    container.wait_for_outcome("good", "succeeded")
    [failure] = eventually(lambda: entries(container, "--priority=warning JOB=bad"), "the failure's line")
    assert "out of paper" in failure["MESSAGE"]
    assert entries(container, "--priority=warning JOB=good") == []
    assert any(entry["PRIORITY"] == "6" for entry in entries(container, "SYSLOG_IDENTIFIER=schedulerd"))


def test_the_daemon_is_confined_and_its_jobs_are_not(container):
    container.sh("systemd-analyze security --threshold=21 schedulerd")
    daemon = container.unit("schedulerd", "MainPID")
    assert not container.holds(f"nsenter --mount --target {daemon} touch /etc/written")

    container.save_job("free", triggers=[], command=(
        "touch /etc/written && grep -E '^(NoNewPrivs|CapEff|Umask)' /proc/self/status && cat /proc/self/oom_score_adj"))
    capabilities = container.sh("grep CapEff /proc/1/status").split()
    assert container.sh("schedctl run free --wait 2>/dev/null").split() == [
        "Umask:", "0022", *capabilities, "NoNewPrivs:", "0", "0"]


def test_a_job_that_inherits_the_environment_gets_none_of_the_services(container):
    container.save_job("heir", triggers=[], inheritEnvironment=True, command=["env"])
    names = {line.partition("=")[0] for line in container.sh("schedctl run heir --wait").splitlines()}
    assert "PATH" in names
    assert names.isdisjoint({"NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "SCHEDULERD_RUNNER_SOCKET"})


def test_the_sandbox_does_not_make_a_writable_job_file_look_safe(container):
    """The daemon sees /etc through a read-only mount, which is not how the file's owner sees it."""
    container.write("/srv/theirs.json", '{"cron": "@daily", "command": "true"}')
    container.sh("chown nobody /srv/theirs.json; mv /srv/theirs.json /etc/schedulerd/jobs.d")
    status, report = container.execute("schedctl reload")
    assert status == 1 and "theirs.json" in report
    assert not container.holds("schedctl run theirs")


def test_the_sandbox_lets_in_users_named_by_access(container):
    container.sh("useradd --create-home alice")
    assert not container.holds("runuser --user alice -- schedctl list")
    container.write("/etc/schedulerd/schedulerd.json", '{"access": {"users": ["alice"]}}')
    container.sh("systemctl reload schedulerd")
    assert container.sh("runuser --user alice -- schedctl submit --wait -- id -un 2>/dev/null") == "alice"


def test_the_sandbox_lets_the_metrics_listener_work(container):
    container.write("/etc/schedulerd/schedulerd.json", '{"metrics": {"listen": "127.0.0.1:9464"}}')
    container.sh("systemctl restart schedulerd")
    container.save_job("scrape", triggers=[], http={"url": "http://127.0.0.1:9464/metrics"})
    assert "# TYPE schedulerd_" in container.sh("schedctl run scrape --wait")


def test_a_user_has_a_scheduler_of_their_own(container):
    def as_alice(script):
        return container.sh(f"cd /; runuser --user alice -- env XDG_RUNTIME_DIR=/run/user/4000 sh -ec '{script}'")

    container.sh("useradd --create-home --uid 4000 alice; systemctl start user@4000")
    assert as_alice("systemctl --user is-enabled schedulerd || true") == "disabled"
    as_alice("systemctl --user enable --now schedulerd")
    container.write("/home/alice/.config/schedulerd/jobs.d/mine.json", json.dumps({
        "fixedRate": "1h", "command": "id -un; touch started; until test -e end; do sleep 0.1; done"}))
    container.wait_until("test -e /home/alice/started")

    as_alice("systemctl --user reload schedulerd; systemctl --user restart schedulerd; touch ~/end")
    assert as_alice("schedctl logs mine --follow 2>/dev/null") == "alice"
    assert [record["outcome"] for record in json.loads(as_alice("schedctl history mine --json"))] == ["succeeded"]
    assert container.sh("stat --format=%a /home/alice/.local/state/schedulerd") == "700"
    assert container.ctl("list") == []
