"""A disk that is full or slow, and a store that must not be touched."""

import contextlib
import select
import sqlite3
import subprocess
import time

import pytest

from harness import Refused, by_hand, instant, is_alive, program, wait_until


def ticker(daemon):
    """A job that notes the number of each of its runs outside the state directory."""
    return {"name": "tick", "fixedRate": "100ms", "command": f"echo $SCHEDULERD_RUN >> {daemon.scratch}/ticks"}


def ticks(daemon):
    path = daemon.scratch / "ticks"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def wait_for_ticks(daemon, count):
    wanted = len(ticks(daemon)) + count
    wait_until(lambda: len(ticks(daemon)) >= wanted, f"{count} more runs")


def assert_each_tick_is_on_record_once(daemon):
    ran = ticks(daemon)
    assert len(ran) == len(set(ran))
    wait_until(lambda: set(ran) <= {record["id"] for record in daemon.history("tick", "succeeded")}, "every record")


def store_problems(daemon):
    return [problem["message"] for problem in daemon.rpc("status")["problems"] if problem["kind"] == "store"]


@pytest.fixture
def small_disk(daemon):
    daemon.state_dir.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", daemon.state_dir]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("mounting is not allowed here")
    yield
    subprocess.run(["umount", "--lazy", daemon.state_dir], check=True)


def fill_disk(daemon):
    filler = daemon.state_dir / "filler"

    def noticed():
        with contextlib.suppress(OSError), open(filler, "ab") as file:
            file.write(bytes(16 << 20))
        return store_problems(daemon)

    assert "full" in wait_until(noticed, "the daemon to find the disk full")[0]
    return filler


def test_jobs_run_through_a_full_disk_and_their_records_follow(daemon, small_disk):
    daemon.write_jobs(ticker(daemon))
    daemon.start().wait_for("tick", "succeeded")
    filler = fill_disk(daemon)

    wait_for_ticks(daemon, 5)
    assert "full" in daemon.ctl("status", status=1).stdout
    assert "schedulerd_store_writable 0" in daemon.ctl("metrics").stdout
    assert "full" in daemon.ctl("pause", "tick", status=1).stderr
    with pytest.raises(Refused):
        daemon.rpc("submit", task={"command": ["true"]})
    assert daemon.history("tick")
    wait_for_ticks(daemon, 2)

    filler.unlink()
    wait_until(lambda: not store_problems(daemon), "the store to recover")
    assert_each_tick_is_on_record_once(daemon)
    assert daemon.log().count("cannot write the store") == 1
    assert daemon.restart().rpc("inspect", job="tick")["pause"] is None


def test_a_job_may_be_what_frees_the_disk(daemon, small_disk):
    go = daemon.scratch / "go"
    clean = {"name": "clean", "fixedDelay": "100ms", "command": f"[ ! -e {go} ] || rm -f {daemon.state_dir}/filler"}
    daemon.write_jobs(ticker(daemon), clean)
    fill_disk(daemon.start())
    go.touch()
    wait_until(lambda: not store_problems(daemon), "the store to recover")
    assert_each_tick_is_on_record_once(daemon)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_on_a_full_disk_loses_no_run(daemon, small_disk, end):
    daemon.write_jobs(ticker(daemon))
    daemon.start().wait_for("tick", "succeeded")
    filler = fill_disk(daemon)
    wait_for_ticks(daemon, 3)
    getattr(daemon, end)()

    daemon.start()
    wait_for_ticks(daemon, 3)
    filler.unlink()
    wait_until(lambda: not store_problems(daemon), "the store to recover")
    assert_each_tick_is_on_record_once(daemon)


@pytest.mark.parametrize("method, params", [
    ("add", {"job": by_hand("new")}), ("add", {"job": by_hand("kept", "false"), "replace": True}),
    ("remove", {"jobs": ["kept"]}), ("pause", {"all": True}), ("resume", {"all": True}),
    ("reschedule", {"job": "kept", "in": "1h"}), ("run", {"job": "kept"}),
    ("submit", {"task": {"command": "echo ran"}}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_command_that_meets_the_fault_is_refused_and_has_no_effect(daemon, method, params):
    def standing():
        return daemon.rpc("export"), [(job["state"], job["next"], job["pause"]) for job in daemon.rpc("list")]

    daemon.write_jobs(by_hand("resting"))
    daemon.start().rpc("add", job={"name": "kept", "cron": "@yearly", "command": "echo ran"})
    daemon.rpc("pause", jobs=["resting"])
    before = standing()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "schedulerd.db")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        with pytest.raises(Refused, match="not done.*locked"):
            daemon.rpc(method, **params)
        assert standing() == before
    wait_until(lambda: not store_problems(daemon), "the store to recover")
    daemon.kill()
    daemon.start()
    assert standing() == before
    assert not [record for record in daemon.history() if record["started"] or record["outputBytes"]]


@pytest.fixture
def stall(daemon):
    """While this file exists, no sync of a daemon from `start_on_slow_disk` returns."""
    yield daemon.scratch / "stall"
    (daemon.scratch / "stall").unlink(missing_ok=True)


def start_on_slow_disk(daemon, stall):
    return daemon.start(env={"LD_PRELOAD": str(program("libslow_disk.so")), "SLOW_DISK_STALL": str(stall),
                             "ASAN_OPTIONS": daemon.environment()["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})


def test_a_slow_disk_loses_and_repeats_nothing(daemon, stall):
    daemon.write_jobs(ticker(daemon))
    start_on_slow_disk(daemon, stall)
    wait_for_ticks(daemon, 8)
    assert_each_tick_is_on_record_once(daemon)
    assert not store_problems(daemon)


def test_a_stalled_disk_holds_up_replies_that_promise_storage_but_not_questions_or_kills(daemon, stall):
    daemon.write_jobs(by_hand("long", ["sleep", "600"]))
    start_on_slow_disk(daemon, stall).rpc("run", job="long")
    [pid] = wait_until(daemon.job_pids, "the run to start")
    stall.touch()
    with daemon.connect() as pausing, daemon.connect() as killing:
        pausing.send("pause", jobs=["long"])
        wait_until(stall.read_bytes, "a sync to stall")
        assert daemon.rpc("status")["running"] == 1
        assert daemon.history("long", "running")
        killing.send("kill", job="long")
        wait_until(lambda: not is_alive(pid), "the run to end")
        assert "check its disk" in wait_until(lambda: store_problems(daemon), "status to tell of it")[0]
        assert not select.select([pausing.socket], [], [], 0)[0]

        stall.unlink()
        assert pausing.result()[0]["state"] == "paused"
        assert killing.result()[0]["outcome"] == "killed"


def test_due_times_do_not_pile_up_before_a_disk_that_cannot_keep_pace(daemon, stall):
    def lag():
        return time.time() - instant(daemon.rpc("inspect", job="busy0")["next"]).timestamp()

    daemon.write_jobs([{"name": f"busy{number}", "fixedRate": "1ms", "command": ["sleep", "600"]}
                       for number in range(20)])
    start_on_slow_disk(daemon, stall)
    stall.touch()
    wait_until(lambda: lag() > 1, "the schedule to wait for the disk")
    stall.unlink()
    wait_until(lambda: lag() < 1, "the schedule to go on")


def overwrite(offset):
    def damage(store):
        with open(store, "r+b") as file:
            file.seek(offset)
            file.write(b"garbage!" * 512)

    return damage


def execute(script):
    def change(store):
        with contextlib.closing(sqlite3.connect(store)) as database:
            database.executescript(script)

    return change


@pytest.mark.parametrize("spoil, words", [
    pytest.param(overwrite(0), "backup", id="header"),
    pytest.param(overwrite(3 * 4096), "backup", id="index"),
    pytest.param(lambda store: store.write_bytes(store.read_bytes()[:10000]), "backup", id="cut short"),
    pytest.param(lambda store: store.write_bytes(b""), "backup", id="emptied"),
    pytest.param(execute("UPDATE sources SET bytes = replace(bytes, 'true', 'halt')"), "backup", id="command"),
    pytest.param(execute("UPDATE jobs SET state = substr(state, 2)"), "backup", id="job"),
    pytest.param(execute("UPDATE engine SET state = substr(state, 2)"), "backup", id="engine"),
    pytest.param(execute("PRAGMA user_version = 1000"), "upgrade schedulerd", id="newer"),
    pytest.param(execute("PRAGMA application_id = 7"), "move it aside", id="foreign"),
])
def test_a_store_that_cannot_be_used_is_left_alone_and_the_remedy_works(daemon, spoil, words):
    daemon.write_jobs(by_hand("once"))
    daemon.start().run("once")
    daemon.stop()
    store = daemon.state_dir / "schedulerd.db"
    spoil(store)

    def contents():
        """Of the store and its log. The -shm file is only an index of the log."""
        return b"".join(path.read_bytes() for path in (store, store.with_suffix(".db-wal")) if path.exists())

    before = contents()
    daemon.launch()
    assert daemon.wait() == 1
    assert str(store) in daemon.log() and words in daemon.log()
    assert contents() == before

    store.rename(daemon.scratch / "aside.db")
    assert daemon.start().run("once")["outcome"] == "succeeded"


def test_a_new_store_does_not_show_the_output_of_an_old_one(daemon):
    daemon.write_jobs(by_hand("loud", "echo secret"), by_hand("quiet"))
    daemon.start().run("loud")
    daemon.stop()
    (daemon.state_dir / "schedulerd.db").unlink()
    daemon.start().run("quiet")
    assert daemon.output(job="quiet") == b""
