"""Saving a file is enough, and a bad one costs nothing."""

import base64
import json
import mmap
import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

from harness import Refused, instant, needs_root, wait_until


def job(name, **fields):
    return {"name": name, "cron": "0 0 1 1 *", "command": ["true"], **fields}


def wait_for_jobs(daemon, *names):
    wait_until(lambda: [summary["name"] for summary in daemon.rpc("list")] == list(names), f"the jobs {names}")


def problems(daemon):
    return [problem["message"] for problem in daemon.rpc("status")["problems"]]


def test_files_are_followed_however_they_are_saved(daemon):
    daemon.start()
    path = daemon.write_jobs(job("renamed"))
    wait_for_jobs(daemon, "renamed")
    path.write_text(json.dumps([job("rewritten")]))
    wait_for_jobs(daemon, "rewritten")
    path.unlink()
    wait_for_jobs(daemon)

    path.symlink_to(daemon.write(daemon.root / "elsewhere.json", [job("linked")]))
    wait_for_jobs(daemon, "linked")
    daemon.write(daemon.root / "elsewhere.json", [job("behind-the-link")])
    wait_for_jobs(daemon, "behind-the-link")


def test_folders_may_appear_later_and_be_made_again(daemon):
    shutil.rmtree(daemon.config_dir)
    daemon.start()
    for name in "first", "second":
        daemon.config_dir.mkdir(0o755)
        daemon.jobs_dir.mkdir(0o755)
        daemon.write_jobs(job(name))
        wait_for_jobs(daemon, name)
        shutil.rmtree(daemon.config_dir)


def test_a_swapped_link_is_followed_as_in_a_kubernetes_volume(daemon):
    def publish(name):
        (daemon.jobs_dir / f"..{name}").mkdir(0o755)
        daemon.write(daemon.jobs_dir / f"..{name}/jobs.json", [job(name)])
        (daemon.jobs_dir / "..next").symlink_to(f"..{name}")
        (daemon.jobs_dir / "..next").rename(daemon.jobs_dir / "..data")

    publish("old")
    (daemon.jobs_dir / "jobs.json").symlink_to("..data/jobs.json")
    daemon.start()
    wait_for_jobs(daemon, "old")
    publish("new")
    wait_for_jobs(daemon, "new")


def test_a_file_that_never_rests_does_not_keep_others_from_loading(daemon):
    done = threading.Event()

    def scribble():
        while not done.wait(0.005):
            (daemon.jobs_dir / ".busy").write_text("x")

    daemon.start()
    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        daemon.write_jobs(job("patient"))
        wait_for_jobs(daemon, "patient")
    finally:
        done.set()
        thread.join()


def test_sighup_reads_a_change_that_no_watch_has_seen(daemon):
    # A write through a mapping that stays open makes no event.
    path = daemon.write_jobs(job("aaa"))
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        daemon.start()
        mapping[:] = mapping[:].replace(b"aaa", b"bbb")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for_jobs(daemon, "bbb")


def test_a_broken_job_keeps_its_last_good_definition_also_across_a_restart(daemon):
    good = {"name": "dump", "fixedRate": "100ms", "command": ["true"]}
    path = daemon.write_jobs(good)
    daemon.start()

    daemon.write_jobs({**good, "timeout": 30}, job("new"))

    [problem] = [problem for problem in daemon.rpc("reload")["problems"] if problem["severity"] == "error"]
    assert (problem["file"], problem["job"], problem["field"]) == (str(path), "dump", "timeout")
    assert "30s" in problem["remedy"]
    for _ in "before the restart", "after it":
        assert [summary["state"] for summary in daemon.rpc("list")] == ["invalid", "scheduled"]
        assert problem["text"] in problems(daemon)
        daemon.wait_for("dump", "succeeded", len(daemon.history("dump", "succeeded")) + 2)
        daemon.restart()
    assert daemon.log().count(problem["text"].replace("\n  ", "; ")) == 3
    daemon.write_jobs(good)
    wait_until(lambda: problem["text"] not in problems(daemon))


def test_a_live_run_finishes_under_its_old_definition_and_other_jobs_keep_their_phase(daemon):
    gate = daemon.scratch / "gate"
    daemon.write_jobs(job("long", command=f"until [ -e {gate} ]; do sleep 0.05; done; echo old"), file="a.json")
    daemon.write_jobs({"name": "hourly", "fixedRate": "1h", "command": ["true"]}, file="b.json")
    daemon.start().wait_for("hourly", "succeeded")
    due = instant(daemon.rpc("inspect", job="hourly")["next"])
    run = daemon.rpc("run", job="long")["id"]

    daemon.write_jobs(job("long", command="echo new"), file="a.json")
    daemon.rpc("reload")
    daemon.write_jobs('{"jobs": [', file="b.json")
    assert "line 1" in daemon.rpc("reload")["problems"][0]["text"]
    gate.touch()

    assert daemon.rpc("wait", runs=[run])[0]["outcome"] == "succeeded"
    assert daemon.output(run=run) == b"old\n"
    assert daemon.output(run=daemon.run("long")["id"]) == b"new\n"
    assert abs(instant(daemon.rpc("inspect", job="hourly")["next"]) - due).total_seconds() < 0.1
    assert len(daemon.history("hourly")) == 1


def test_a_dry_run_says_what_would_change_and_changes_nothing(daemon):
    path = daemon.write_jobs(job("aaa"), {"name": "bbb", "fixedRate": "1h", "command": ["true"]})
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        daemon.start()
        mapping[:] = mapping[:].replace(b"bbb", b"ccc").replace(b"0 0 1", b"5 0 1")
        plan = {"added": ["ccc"], "changed": ["aaa"], "removed": ["bbb"], "runsAtOnce": ["ccc"], "problems": []}

        assert daemon.rpc("reload", dryRun=True) == plan
        assert [summary["name"] for summary in daemon.rpc("list")] == ["aaa", "bbb"]
        assert daemon.rpc("reload") == plan


def test_a_job_that_comes_back_has_its_history_and_pause(daemon):
    path = daemon.write_jobs(job("seasonal"))
    daemon.start()
    record = daemon.run("seasonal")
    daemon.rpc("pause", jobs=["seasonal"])
    path.unlink()
    wait_for_jobs(daemon)
    assert daemon.history("seasonal") == [record]

    daemon.write_jobs(job("seasonal"))

    wait_for_jobs(daemon, "seasonal")
    summary = daemon.rpc("inspect", job="seasonal")
    assert (summary["state"], summary["lastRun"]) == ("paused", record)


def test_broken_settings_keep_their_last_good_version_and_with_none_the_daemon_refuses(daemon):
    daemon.write_jobs(job("greet", command="echo $WORD"))
    daemon.write_settings('{"defaults": ')
    daemon.launch()
    assert daemon.wait() == 1
    assert "schedulerd.json" in daemon.log()

    daemon.write_settings(defaults={"environment": {"WORD": "good"}})
    daemon.start()
    daemon.write_settings(default={})
    wait_until(lambda: problems(daemon))
    daemon.restart()
    assert "schedulerd.json" in problems(daemon)[0]
    assert daemon.output(run=daemon.run("greet")["id"]) == b"good\n"


def test_new_defaults_reach_added_jobs(daemon):
    daemon.start()
    daemon.rpc("add", job=job("greet", command="echo $WORD"))
    daemon.write_settings(defaults={"environment": {"WORD": "new"}})
    daemon.rpc("reload")
    assert daemon.output(run=daemon.run("greet")["id"]) == b"new\n"


def test_a_job_from_a_file_cannot_be_removed_by_command(daemon):
    path = daemon.write_jobs(job("filed"))
    daemon.start()
    with pytest.raises(Refused, match=str(path)):
        daemon.rpc("remove", jobs=["filed"])


@needs_root
def test_a_root_daemon_refuses_a_file_that_others_can_write_until_it_is_closed(daemon):
    path = daemon.write_jobs(job("risky"))
    path.chmod(0o666)
    daemon.start()
    assert str(path) in problems(daemon)[0]
    with pytest.raises(Refused):
        daemon.rpc("run", job="risky")
    path.chmod(0o644)
    wait_until(lambda: not problems(daemon))
    assert daemon.run("risky")["outcome"] == "succeeded"


def test_a_new_host_zone_takes_effect(daemon):
    zone = daemon.root / "localtime"
    zone.symlink_to("/usr/share/zoneinfo/UTC")
    daemon.write_jobs(job("new-year"))
    daemon.start(env={"TZ": f":{zone}"})
    assert daemon.rpc("inspect", job="new-year")["next"].endswith("-01-01T00:00:00Z")

    os.symlink("/usr/share/zoneinfo/America/New_York", daemon.root / "next")
    os.rename(daemon.root / "next", zone)

    wait_until(lambda: daemon.rpc("inspect", job="new-year")["next"].endswith("-01-01T05:00:00Z"))


def test_new_rules_for_a_zone_take_effect(daemon):
    rules = daemon.root / "zoneinfo/Nowhere"
    rules.parent.mkdir()
    shutil.copy("/usr/share/zoneinfo/UTC", rules)
    daemon.start(env={"TZDIR": str(rules.parent)})
    daemon.rpc("add", job=job("new-year", zone="Nowhere"))
    assert daemon.rpc("inspect", job="new-year")["next"].endswith("-01-01T00:00:00Z")

    daemon.write(rules, Path("/usr/share/zoneinfo/America/New_York").read_bytes())

    wait_until(lambda: daemon.rpc("inspect", job="new-year")["next"].endswith("-01-01T05:00:00Z"))


def test_a_file_is_taken_only_once_it_is_whole(daemon):
    path = daemon.write_jobs(job("old"))
    daemon.start()
    text = json.dumps([job("new"), job("newer")])
    with open(path, "w") as file:
        print(text[:text.index("}") + 1], end="", file=file, flush=True)
        wait_until(lambda: "ends too early" in "".join(problems(daemon)))
        wait_for_jobs(daemon, "old")
        file.write(text[text.index("}") + 1:])
    wait_for_jobs(daemon, "new", "newer")
    assert problems(daemon) == []


def test_a_file_name_that_is_not_utf8_breaks_nothing(daemon):
    daemon.write_jobs(job("latin"), file=os.fsdecode(b"caf\xe9.json"))
    daemon.start().restart()
    assert base64.b64decode(daemon.ctl_json("list")[0]["source"]["base64"]).endswith(b"/caf\xe9.json")
    assert daemon.rpc("reload")["changed"] == []
    assert daemon.run("latin")["outcome"] == "succeeded"


def test_an_export_in_place_of_its_file_changes_nothing(daemon):
    daemon.write_settings(defaults={"nice": 5, "jitter": "1m", "onFailure": {"mail": "root"}},
                          calendars={"off": ["2027-05-01"]}, variables={"WHEN": "@yearly"})
    daemon.write_jobs({"defaults": {"zone": "asia/tokyo", "environment": {"A": "1"}},
                       "jobs": [job("a", cron="${WHEN}", exclude="off"), job("b", nice=0, jitter="0s", onFailure=[])]})
    daemon.start()
    exported = daemon.ctl("export").stdout

    daemon.write_jobs(exported)
    daemon.rpc("reload")

    assert daemon.ctl("export").stdout == exported
    assert "2 added, 0 changed" in daemon.log()
    assert daemon.log().count(" changed, ") == 1


def test_thousands_of_jobs_load_and_unload_in_slices(daemon):
    daemon.start()
    names = sorted(f"job{number}" for number in range(3000))
    daemon.write_jobs([job(name) for name in names])
    wait_for_jobs(daemon, *names)
    assert [definition["name"] for definition in daemon.rpc("export")["jobs"]] == names
    daemon.write_jobs([job(name, description="kept") for name in names[::2]])
    daemon.rpc("reload")
    assert [(summary["name"], summary["description"]) for summary in daemon.rpc("list")] == [
        (name, "kept") for name in names[::2]]
