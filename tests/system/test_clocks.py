"""The daemon through a real suspend and real steps of the clock. Only the virtual machine's clock is ever touched."""

from datetime import datetime

import pytest

HOUR = 3600


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def now(guest):
    return float(guest.sh("date +%s.%N"))


def step_to(guest, moment):
    guest.sh(f"date --set=@{moment:.3f}")


def runs(guest, job):
    return [record for record in guest.history(job) if record["started"]]


def wait_for_runs(guest, job, count):
    guest.wait_until(f"test $(schedctl history {job} --limit 0 | grep -c succeeded) -ge {count}")
    return runs(guest, job)


def missed(guest, job):
    return [record["count"] for record in guest.history(job) if record["outcome"] == "missed"]


@pytest.fixture(autouse=True)
def no_jobs_left(guest):
    yield
    guest.sh("rm /etc/schedulerd/jobs.d/*; schedctl reload")


def test_after_a_suspend_an_interval_runs_once_and_keeps_its_phase(guest):
    guest.save_job("tick", fixedRate="8s", command=["true"])
    guest.save_job("patient", fixedRate="1h", timeout="20s", command="until test -e /run/awake; do sleep 0.2; done")
    wait_for_runs(guest, "tick", 1)

    woke = float(guest.sh("rtcwake --mode mem --seconds 27 >/dev/null; date +%s.%N; touch /run/awake"))

    guest.wait_for_outcome("tick", "missed")
    ticks = wait_for_runs(guest, "tick", len(runs(guest, "tick")) + 1)
    steps = [(seconds(tick["due"]) - seconds(ticks[0]["due"])) / 8 for tick in ticks]
    assert steps == pytest.approx([round(step) for step in steps], abs=0.01)
    [gap] = missed(guest, "tick")
    assert gap >= 2 and len(ticks) + gap == round(steps[-1]) + 1, "each due time has one run, or is counted as missed"
    [make_up] = [tick for tick, step, last in zip(ticks[1:], steps[1:], steps) if step - last > 1.5]
    print(f"the make-up run started {seconds(make_up['started']) - woke:+.3f} s from rtcwake's return")
    assert seconds(make_up["due"]) < woke, "it did not wait for the next due time"
    assert guest.history("patient")[0]["outcome"] == "succeeded", "time asleep does not count towards a timeout"


def test_a_step_forward_is_like_a_suspend_for_cron_and_nothing_for_an_interval(guest):
    start = (now(guest) // HOUR + 1) * HOUR
    step_to(guest, start + 1200)
    for misfire in "skip", "once", "all":
        guest.save_job(misfire, cron="0 * * * *", zone="UTC", misfire=misfire, command=["true"])
    guest.save_job("interval", fixedRate="1h", command=["true"])
    wait_for_runs(guest, "interval", 1)

    step_to(guest, start + 3 * HOUR + 1200)

    assert [seconds(run["due"]) - start for run in wait_for_runs(guest, "all", 3)] == [HOUR, 2 * HOUR, 3 * HOUR]
    [make_up] = wait_for_runs(guest, "once", 1)
    print(f"the make-up run started {seconds(make_up['started']) - start - 3 * HOUR - 1200:.3f} s after the step")
    assert (seconds(make_up["due"]), missed(guest, "once")) == (start + 3 * HOUR, [2])
    assert (runs(guest, "skip"), missed(guest, "skip")) == ([], [3])
    assert len(guest.history("interval")) == 1


def test_a_step_back_repeats_no_due_time_and_does_not_stall_an_interval(guest):
    hour = (now(guest) // HOUR + 2) * HOUR
    step_to(guest, hour - 600)
    guest.save_job("hourly", cron="0 * * * *", zone="UTC", command=["true"])
    step_to(guest, hour - 2)
    wait_for_runs(guest, "hourly", 1)

    step_to(guest, hour - 3)
    guest.wait_until(f"test $(date +%s) -gt {hour + 2:.0f}")
    [run] = guest.history("hourly")
    assert seconds(run["due"]) == hour <= seconds(run["started"])

    guest.save_job("pulse", fixedRate="2s", command=["true"])
    step_to(guest, hour - 2 * HOUR - 600)
    wait_for_runs(guest, "pulse", len(runs(guest, "pulse")) + 2)
    assert missed(guest, "pulse") == []


def test_a_new_host_zone_takes_effect_inside_the_sandbox(guest):
    guest.save_job("morning", cron="0 9 * * *", command=["true"])
    assert guest.ctl("inspect morning")["next"].endswith("T09:00:00Z")
    guest.sh("timedatectl set-timezone Asia/Tokyo")
    guest.wait_until("schedctl inspect morning --json | grep '\"next\": *\"[-0-9]*T00:00:00Z'")
