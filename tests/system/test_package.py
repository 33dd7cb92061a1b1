"""What the Debian package holds, and what is left when it goes."""

from machine import UNITS, LongRun

FILES = """
/etc/needrestart/conf.d/schedulerd.conf
/etc/schedulerd/jobs.d
/etc/schedulerd/schedulerd.json
/lib/systemd/system/schedulerd-runner.service
/lib/systemd/system/schedulerd.service
/usr/bin/schedctl
/usr/bin/schedulerd
/usr/lib/systemd/user/schedulerd-runner.service
/usr/lib/systemd/user/schedulerd.service
/usr/libexec/schedulerd/schedulerd-http
/usr/libexec/schedulerd/schedulerd-runner
/usr/share/bash-completion/completions/schedctl
/usr/share/doc/schedulerd/examples
/usr/share/man/man1/schedctl.1.gz
/usr/share/man/man5/schedulerd.json.5.gz
/usr/share/man/man8/schedulerd.8.gz
/usr/share/schedulerd/jobs.schema.json
/usr/share/zsh/vendor-completions/_schedctl
""".split()


def test_holds_programs_units_manual_completions_and_schema(container):
    assert set(FILES) - set(container.sh("dpkg --listfiles schedulerd").splitlines()) == set()


def test_starts_with_no_jobs_and_no_problems(container):
    status = container.ctl("status")
    assert (status["jobs"], status["problems"]) == (0, [])
    assert container.sh("stat --format=%a /var/lib/schedulerd") == "700"
    assert container.sh("journalctl --quiet --priority=warning --unit='schedulerd*'") == ""
    assert container.sh("dpkg-query --show --showformat='${Version}' schedulerd") == status["version"]


def test_upgrade_keeps_edited_settings(container):
    container.write("/etc/schedulerd/schedulerd.json", '{"defaults": {"nice": 5}}')
    container.install()
    assert container.sh("cat /etc/schedulerd/schedulerd.json") == '{"defaults": {"nice": 5}}'


def test_needrestart_leaves_the_runner_alone(container):
    run = LongRun(container, "backup")
    container.install()
    report = container.sh("needrestart -l -r a")
    assert "schedulerd-runner.service" in report.partition("deferred")[2]
    run.finish()


def test_remove_stops_everything_and_keeps_state(container):
    container.save_job("report", cron="@daily", command="true")
    container.ctl("run report --wait")
    container.ctl("pause report")

    container.sh("dpkg --remove schedulerd")
    assert not container.holds(f"systemctl is-active {UNITS}")
    assert not container.holds("pgrep schedulerd")

    container.install()
    assert container.ctl("inspect report")["state"] == "paused"
    assert [record["outcome"] for record in container.history("report")] == ["succeeded"]


def test_purge_deletes_state_but_not_the_administrators_job_files(container):
    container.save_job("report", fixedRate="1h", command="echo done")
    container.wait_for_outcome("report", "succeeded")
    container.sh("dpkg --purge schedulerd")
    left = container.sh("find /etc /usr /var/lib -path '*schedulerd*' -not -type d")
    assert left.splitlines() == ["/etc/schedulerd/jobs.d/report.json"]
    assert not container.holds("test -e /var/lib/schedulerd")
