"""Stores that released versions wrote, which every later version must open.

To add the store of the version in hand: SCHEDULERD_BIN=build/debug/bin PYTHONPATH=tests/support python3 THIS_FILE
"""

import gzip
from pathlib import Path

import pytest

from harness import Daemon, by_hand

STORES = Path(__file__).with_name("stores")


def make_store():
    """One of each thing that a store remembers. Whatever is to come lies in 2100 or later."""
    with Daemon() as daemon:
        daemon.write_jobs(by_hand("filed"))
        daemon.start().run("filed")
        for job in (by_hand("good"), by_hand("bad", "exit 3"),
                    by_hand("retrying", "exit 4", retry={"attempts": 2, "delays": "36500d"}),
                    {"name": "paused", "cron": "0 0 1 1 *", "command": "true"},
                    {"name": "moved", "at": "2100-01-01T00:00:00Z", "command": "true"},
                    {"name": "phased", "fixedRate": "36500d", "command": "true"}):
            daemon.rpc("add", job=job)
        for job in "good", "bad", "bad":
            daemon.run(job)
        daemon.rpc("run", job="retrying")
        daemon.wait_for("retrying", "waiting")
        daemon.wait_for("phased", "succeeded")
        daemon.rpc("pause", jobs=["paused"], reason="for good")
        daemon.rpc("reschedule", job="moved", at="2101-01-01T00:00:00Z")
        daemon.rpc("submit", task={"name": "later", "command": "true", "at": "2100-01-01T00:00:00Z", "key": "once"})
        version = daemon.rpc("ping")["version"]
        daemon.stop()
        assert not (daemon.state_dir / "schedulerd.db-wal").read_bytes()
        STORES.mkdir(exist_ok=True)
        store = (daemon.state_dir / "schedulerd.db").read_bytes()
        (STORES / f"{version}.db.gz").write_bytes(gzip.compress(store, mtime=0))


@pytest.mark.parametrize("store", sorted(STORES.glob("*.db.gz")) or [None], ids=lambda path: path and path.name)
def test_the_store_of_an_earlier_version_opens_with_all_that_it_held(daemon, store):
    daemon.state_dir.mkdir()
    (daemon.state_dir / "schedulerd.db").write_bytes(gzip.decompress(store.read_bytes()))
    daemon.start()

    jobs = {job["name"]: job for job in daemon.rpc("list")}
    assert set(jobs) == {"good", "bad", "retrying", "paused", "moved", "phased"}
    assert jobs["good"]["lastRun"]["outcome"] == "succeeded"
    assert (jobs["bad"]["failures"], jobs["bad"]["lastRun"]["exitCode"]) == (2, 3)
    assert jobs["paused"]["pause"]["reason"] == "for good"
    assert jobs["moved"]["next"] == "2101-01-01T00:00:00Z"
    assert jobs["phased"]["next"] > "2100" and len(daemon.history("phased")) == 1
    assert [record["outcome"] for record in daemon.history("retrying")] == ["failed", "waiting"]
    assert 'runs_total{scheduled_job="bad",outcome="failed"} 2' in daemon.rpc("metrics")["text"]
    [later] = daemon.history("later", "waiting")
    assert daemon.rpc("submit", task={"command": "false", "key": "once"})["id"] == later["id"]
    newest = max(record["id"] for record in daemon.history())
    run = daemon.run("good")
    assert run["outcome"] == "succeeded" and run["id"] > newest


if __name__ == "__main__":
    make_store()
