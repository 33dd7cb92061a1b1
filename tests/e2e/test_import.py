"""`schedctl import crontab`, on crontabs of our own and on those that Debian ships."""

import json
import re
import subprocess

import pytest

DEBIAN_PACKAGES = ["cron-daemon-common", "anacron", "certbot", "sysstat", "mdadm", "php-common", "e2fsprogs"]


@pytest.fixture(scope="module")
def debian_crontabs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    fetched = subprocess.run(["apt-get", "download", *DEBIAN_PACKAGES], cwd=folder, capture_output=True, text=True)
    if fetched.returncode != 0:
        pytest.skip(f"cannot download Debian's packages: {fetched.stderr}")
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return [folder / "etc/crontab", *sorted(folder.glob("etc/cron.d/[!.]*"))]


def start_imported(daemon, crontab):
    """Starts the daemon on the crontab's jobs, and gives their names."""
    imported = daemon.ctl("import", "crontab", "-", input=crontab).stdout
    daemon.write_jobs(imported)
    daemon.start()
    return [job["name"] for job in json.loads(imported)["jobs"]]


def test_every_line_of_debians_crontabs_becomes_a_job_that_passes_check(daemon, debian_crontabs):
    assert len(debian_crontabs) >= len(DEBIAN_PACKAGES)
    separately = []
    for crontab in debian_crontabs:
        done = daemon.ctl("import", "crontab", "--system", crontab)
        assert done.stderr == ""
        jobs = json.loads(done.stdout)["jobs"]
        assert len(jobs) == len(re.findall(r"^[0-9*@]", crontab.read_text(), re.MULTILINE))
        assert {job["user"] for job in jobs} == {"root"}
        daemon.write_jobs(done.stdout, file=f"{crontab.name}.json")
        separately += jobs

    daemon.ctl("check", "--config-dir", daemon.config_dir)
    assert daemon.ctl_json("import", "crontab", "--system", *debian_crontabs)["jobs"] == separately


def test_a_job_runs_in_the_surroundings_that_cron_gave_it(daemon):
    name, = start_imported(daemon, f"HOME={daemon.scratch}\nWORD = 'a b'\n"
                                   '@yearly echo "$0 $PATH $PWD $WORD"; false | true\n')
    assert daemon.run(name)["outcome"] == "succeeded"
    assert daemon.output(job=name).decode() == f"/bin/sh /usr/bin:/bin {daemon.scratch} a b\n"


def test_percent_signs_mean_what_they_did(daemon):
    escaped, bare = start_imported(daemon, '@yearly date -ud @3660 "+\\%H:\\%M"\n@yearly cat%one%two\n')
    for name, output in (escaped, b"01:01\n"), (bare, b"one\ntwo\n"):
        daemon.run(name)
        assert daemon.output(job=name) == output
    assert "warning: stdin: line 1: a bare %" in daemon.ctl("import", "crontab", "-", input="@daily date +%F").stderr


def test_a_doubled_backslash_is_one_in_the_command_and_two_in_its_input(daemon):
    name, = start_imported(daemon, r"@yearly cat; printf '\%s' 'a\\b\c'%d\\e")
    daemon.run(name)
    assert daemon.output(job=name).decode().split() == [r"d\\e", r"a\b\c"]


def test_a_percent_sign_in_a_job_file_is_nothing_special(daemon):
    daemon.write_jobs({"name": "clock", "triggers": [], "command": 'date -ud @3660 "+%H:%M"'})
    daemon.start().run("clock")
    assert daemon.output(job="clock") == b"01:01\n"


def test_a_bad_line_is_reported_by_number_and_the_others_are_kept(daemon):
    done = daemon.ctl("import", "crontab", "-", input="@daily first\n0 25 * * * second\n@daily third", status=1)
    assert 'line 2: hour "25"' in done.stderr
    assert [job["command"] for job in json.loads(done.stdout)["jobs"]] == ["first", "third"]


def test_imported_jobs_survive_an_export(daemon, new_daemon):
    start_imported(daemon, "MAILTO=ops\nCRON_TZ=Asia/Tokyo\n# Greets\n0 3 1 1 * cat%hello\n")
    exported = daemon.ctl("export").stdout
    other = new_daemon()
    other.write_jobs(exported)
    assert other.start().ctl("export").stdout == exported
