"""What the daemon remembers, for how long, and what it answers from that."""

import datetime
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import by_hand, instant, wait_until

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def ids(records):
    return [record["id"] for record in records]


def output_files(daemon):
    return {int(path.name.split(".")[0]) for path in (daemon.state_dir / "output").iterdir()}


def why(daemon, *arguments):
    return daemon.ctl_json("why", *arguments)


def test_history_is_newest_first_and_filtered(daemon):
    daemon.write_jobs(by_hand("good"), by_hand("bad", "exit 3"))
    daemon.start()
    runs = [daemon.run(job) for job in ("good", "bad", "good", "bad")]
    daemon.restart()

    assert daemon.ctl_json("history") == runs[::-1]
    assert daemon.ctl_json("history", "good") == [runs[2], runs[0]]
    assert daemon.ctl_json("history", "--failed") == [runs[3], runs[1]]
    assert daemon.ctl_json("history", "--limit", 1) == [runs[3]]
    assert daemon.ctl_json("history", "--since", runs[2]["due"]) == [runs[3], runs[2]]
    assert [job["lastRun"] for job in daemon.ctl_json("list")] == [runs[3], runs[2]]


def test_a_long_history_comes_whole_and_in_order(daemon):
    submitted = daemon.start().rpc("submitBatch", tasks=[{"command": ["true"], "in": "1h"}] * 1200)
    assert ids(daemon.ctl_json("history", "--limit", 0)) == ids(submitted)[::-1]
    assert len(daemon.ctl_json("history")) == 20


def test_only_a_failed_hook_is_in_the_history_and_it_is_not_the_last_run(daemon):
    daemon.write_jobs(by_hand("job", onSuccess=[{"command": "echo fine"}, {"command": "exit 9"}]))
    run = daemon.start().run("job")
    [hook] = daemon.wait_for("job", "failed")
    wait_until(lambda: daemon.rpc("status")["running"] == 0 and not output_files(daemon), "both hooks to end")
    assert daemon.history() == [run, hook]
    assert hook["cause"] == "hook"
    assert daemon.rpc("inspect", job="job")["lastRun"] == run


def test_why_tells_what_ran_what_was_not_due_and_what_comes(daemon):
    daemon.write_jobs({"name": "even", "cron": "*/2 * * * * *", "zone": "Asia/Tokyo", "command": "exit 4"})
    run = daemon.start().wait_for("even", "failed", 2)[0]
    due = instant(run["due"])

    answer = why(daemon, "even", run["due"])
    assert (answer["verdict"], answer["records"]) == ("failed", [run])
    assert f"{due + datetime.timedelta(hours=9):%H:%M:%S} JST" in answer["text"] and "exit 4" in answer["text"]
    assert run in why(daemon, "even", f"{due + datetime.timedelta(hours=9):%H:%M}")["records"]

    between = why(daemon, "even", (due + datetime.timedelta(seconds=1)).isoformat())
    assert between["verdict"] == "notDue" and "nearest due times" in between["text"]
    assert why(daemon, "even", (due + datetime.timedelta(days=1)).isoformat())["verdict"] == "upcoming"
    assert why(daemon, "even", "2001-01-01")["verdict"] == "notDue"
    assert "next due" in daemon.ctl("why", "even").stdout
    assert "teatime" in daemon.ctl("why", "even", "teatime", status=1).stderr
    assert "even" in daemon.ctl("why", "evn", status=1).stderr


def test_why_looks_inside_merged_records(daemon):
    daemon.write_jobs({"name": "tick", "cron": "* * * * * *", "command": ["true"]})
    daemon.start().ctl("pause", "tick", "--reason", "moving house")
    [paused] = wait_until(lambda: [gap for gap in daemon.history("tick", "skipped") if gap["count"] >= 3])
    answer = why(daemon, "tick", (instant(paused["due"]) + datetime.timedelta(seconds=1)).isoformat())
    assert (answer["verdict"], ids(answer["records"])) == ("skipped", [paused["id"]])
    assert "paused" in answer["text"]
    assert "moving house" in why(daemon, "tick")["text"]


def test_why_accounts_for_downtime(daemon):
    daemon.write_jobs({"name": "tick", "cron": "* * * * * *", "command": ["true"]})
    daemon.start().wait_for("tick", "succeeded")
    daemon.stop()
    down = datetime.datetime.now(datetime.UTC).replace(microsecond=0) + datetime.timedelta(seconds=1)
    wait_until(lambda: datetime.datetime.now(datetime.UTC) > down + datetime.timedelta(seconds=2))
    daemon.start().wait_for("tick", "missed")
    answer = why(daemon, "tick", down.isoformat())
    assert answer["verdict"] == "missed" and answer["records"][0]["reason"] in answer["text"]


def test_timeline_shows_the_past_and_what_is_to_come(daemon):
    daemon.write_jobs(by_hand("bad", "exit 1"), by_hand("good"), by_hand("idle"), by_hand("long", "sleep 600"),
                      {"name": "slow", "fixedRate": "2h", "initialDelay": "1h", "command": "true"})
    daemon.start()
    for job in "bad", "good":
        daemon.run(job)
    daemon.rpc("run", job="long")
    picture = daemon.rpc("timeline", columns=6, **{"from": "90m", "for": "6h"})
    assert {row["job"]: row["cells"] for row in picture["rows"]} == {
        "bad": " f    ", "good": " o    ", "idle": "      ", "long": " r    ", "slow": "  d d "}
    assert picture["load"] == [0, 3, 1, 0, 1, 0]
    assert "slow" in daemon.ctl("timeline").stdout


def test_a_lower_limit_prunes_records_with_their_output_but_not_failures_or_totals(daemon):
    daemon.write_jobs(by_hand("job", f"echo words; [ -e {daemon.scratch}/mended ]"))
    failure = daemon.start().run("job")
    (daemon.scratch / "mended").touch()
    runs = [daemon.run("job") for _ in range(5)]
    daemon.write_settings(history={"runsPerJob": 2})
    daemon.ctl("reload")

    kept = [failure, *runs[-2:]]
    wait_until(lambda: daemon.history("job") == kept, "pruning")
    assert output_files(daemon) == set(ids(kept))
    assert why(daemon, "job", runs[1]["due"])["verdict"] == "pruned"
    assert 'runs_total{scheduled_job="job",outcome="succeeded"} 5' in daemon.restart().ctl("metrics").stdout


def test_a_flood_of_output_costs_only_the_flooding_job(daemon):
    daemon.write_settings(history={"outputPerRun": "64KiB", "outputTotal": "200KiB"})
    daemon.write_jobs(by_hand("quiet", "echo precious"), by_hand("flood", "head -c 1M /dev/zero"))
    quiet = daemon.start().run("quiet")
    floods = [daemon.run("flood") for _ in range(6)]
    wait_until(lambda: output_files(daemon) == set(ids([quiet, *floods[-3:]])), "eviction")
    assert daemon.output(job="quiet") == b"precious\n"
    assert daemon.history("flood") == floods


def test_vanished_jobs_and_finished_submissions_expire(daemon):
    daemon.write_jobs(by_hand("stays"), by_hand("goes", "echo words"))
    stays = daemon.start().run("stays")
    daemon.run("goes")
    daemon.ctl("submit", "--wait", "--", "echo", "words")
    waiting = daemon.ctl_json("submit", "--in", "1h", "--", "true")
    daemon.write_jobs(by_hand("stays"))
    daemon.ctl("reload")
    assert why(daemon, "goes")["verdict"] == "succeeded"

    daemon.write_settings(history={"keep": "1s"})
    wait_until(lambda: ids(daemon.history()) == ids([stays, waiting]), "expiry")
    assert not output_files(daemon)


@needs_promtool
def test_promtool_accepts_the_metrics(daemon):
    odd = '备份"\\{x}'
    daemon.write_settings(pools={"db": {"limit": 1}})
    daemon.write_jobs(by_hand(odd, pool="db"), by_hand("bad", "exit 1"),
                      {"name": "daily", "cron": "@daily", "command": "true"})
    daemon.start()
    for job in odd, "bad":
        daemon.run(job)
    text = daemon.ctl("metrics").stdout
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")

    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert samples['schedulerd_job_runs_total{scheduled_job="备份\\"\\\\{x}",outcome="succeeded"}'] == "1"
    assert samples['schedulerd_job_consecutive_failures{scheduled_job="bad"}'] == "1"
    assert samples['schedulerd_problems{kind="failing"}'] == "1"
    assert samples['schedulerd_pool_limit{pool="db"}'] == "1"
    next_due = instant(daemon.rpc("inspect", job="daily")["next"]).timestamp()
    assert float(samples['schedulerd_job_next_due_timestamp_seconds{scheduled_job="daily"}']) == next_due


@needs_promtool
def test_the_example_alerts_are_valid_and_use_metrics_that_exist(daemon):
    rules = Path(__file__).parents[2] / "config/alerts.yml"
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    daemon.write_settings(pools={"db": {"limit": 1}})
    daemon.write_jobs(by_hand("job", pool="db"))
    daemon.start().run("job")
    text = daemon.ctl("metrics").stdout
    used = {word.split("{")[0] for word in rules.read_text().split() if word.startswith("schedulerd_")}
    assert used and [name for name in used if f"# TYPE {name} " not in text] == []
