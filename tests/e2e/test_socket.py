"""The control socket: its protocol, its methods, and clients that behave badly."""

import concurrent.futures
import contextlib
import json
import os
import resource
import socket
import time
import urllib.error
import urllib.request

import pytest

from harness import PATIENCE, Connection, Refused, by_hand, wait_until

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


def exchange(daemon, data):
    """Sends the bytes and closes the sending half, as socat does. Gives all that comes back."""
    with daemon.connect() as connection:
        connection.socket.sendall(data)
        connection.socket.shutdown(socket.SHUT_WR)
        return list(iter(connection.receive, None))


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.pid}/fd"))


def test_bad_requests_get_their_codes_and_the_connection_goes_on(daemon):
    cases = [
        (b"hello", -32700),
        (b"\xff\xfe\x00", -32700),
        (b"[" * 100000, -32700),
        (b"[]", -32600),
        (b'{"id":1,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":"lst"}', -32601),
        (b'{"jsonrpc":"2.0","id":1,"method":"history","params":[1]}', -32602),
        (b'{"jsonrpc":"2.0","id":1,"method":"history","params":{"limit":-1}}', -32602),
        (b'{"jsonrpc":"2.0","id":1,"method":"history","params":{"limt":1}}', -32602),
        (b'{"jsonrpc":"2.0","id":1,"method":"run"}', -32602),
        (b'{"jsonrpc":"2.0","id":1,"method":"run","params":{"job":{"base64":"/w=="}}}', 1),
    ]
    daemon.start()
    *errors, pong = exchange(daemon, b"\r\n\n".join([*(line for line, _ in cases), PING]))
    assert [error["error"]["code"] for error in errors] == [code for _, code in cases]
    assert errors[6]["error"]["data"]["remedy"] == 'did you mean "list"?'
    assert pong["result"]["pid"] == daemon.pid


def test_batches_are_answered_and_notifications_are_not(daemon):
    daemon.write_jobs(by_hand("job"))
    daemon.start()
    pause = {"jsonrpc": "2.0", "method": "pause", "params": {"all": True}}
    batch = [pause, {"jsonrpc": "2.0", "id": "a", "method": "list"}, {"jsonrpc": "2.0", "id": 2, "method": "events"}]

    [[listed, refused]] = exchange(daemon, f"{json.dumps(pause)}\n{json.dumps([pause])}\n{json.dumps(batch)}".encode())

    assert (listed["id"], listed["result"][0]["state"]) == ("a", "paused")
    assert "batch" in refused["error"]["message"]


def test_a_half_closed_client_gets_an_answer_that_takes_time(daemon):
    daemon.start()
    run = daemon.rpc("submit", task={"command": ["sleep", "0.3"]})["id"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "wait", "params": {"runs": [run]}}
    [answer] = exchange(daemon, json.dumps(request).encode())
    assert answer["result"][0]["outcome"] == "succeeded"


def test_a_request_may_come_a_byte_at_a_time(daemon):
    daemon.start()
    with daemon.connect() as slow:
        for byte in PING + b"\n":
            slow.socket.send(bytes([byte]))
            assert daemon.rpc("ping")
        assert slow.result()["pid"] == daemon.pid


def test_an_endless_request_is_refused(daemon):
    daemon.start()
    with daemon.connect() as connection:
        with pytest.raises(ConnectionError):
            connection.socket.sendall(b"x" * (40 << 20))
        with pytest.raises(Refused, match="32 MiB"):
            connection.result()


def test_a_client_that_never_reads_is_no_longer_read(daemon):
    daemon.write_jobs([by_hand(f"job{number}") for number in range(2000)])
    daemon.start()
    with daemon.connect() as deaf:
        deaf.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            while True:
                deaf.send("list")
        assert daemon.run("job7")["outcome"] == "succeeded"
        deaf.socket.settimeout(PATIENCE)
        assert len(deaf.result()) == 2000


@pytest.mark.parametrize("limited", ["from the start", "later"])
def test_silent_connections_keep_nobody_out_when_descriptors_are_few(daemon, limited):
    daemon.write_jobs({"name": "tick", "fixedRate": "50ms", "command": ["true"]})
    daemon.start(wrapper=["prlimit", "--nofile=128"] if limited == "from the start" else [])
    daemon.wait_for("tick", "succeeded")
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (128, 128))
    before = descriptors(daemon)
    with contextlib.ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(daemon.connect())
        daemon.wait_for("tick", "succeeded", len(daemon.history("tick", "succeeded")) + 3)
    wait_until(lambda: descriptors(daemon) <= before)


def test_a_thousand_connections_stop_neither_jobs_nor_other_clients(daemon):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    daemon.write_jobs({"name": "tick", "fixedRate": "50ms", "command": ["true"]})
    daemon.start().wait_for("tick", "succeeded")
    before = descriptors(daemon)
    with contextlib.ExitStack() as stack:
        for turn in range(1000):
            stack.enter_context(daemon.connect()).socket.sendall([b"", PING[:9], (PING + b"\n") * 10][turn % 3])
        daemon.wait_for("tick", "succeeded", len(daemon.history("tick", "succeeded")) + 3)
    wait_until(lambda: descriptors(daemon) <= before)


def test_clients_that_leave_while_waiting_leave_nothing_behind(daemon):
    daemon.start()
    run = daemon.rpc("submit", task={"command": ["sleep", "999"]})["id"]
    before = descriptors(daemon)
    for method, params in [("wait", {"runs": [run]}), ("logs", {"run": run, "follow": True}), ("events", {})] * 5:
        with daemon.connect() as connection:
            connection.send(method, **params)
    assert daemon.rpc("ping")
    wait_until(lambda: descriptors(daemon) <= before + 1)
    assert daemon.rpc("kill", run=run)[0]["outcome"] == "killed"


def ask_again_and_again(path, stays):
    for turn in range(4000):
        with Connection(path) as connection:
            connection.send("history")
            if stays:
                assert connection.result() == []
            else:
                connection.socket.shutdown(socket.SHUT_WR)
                time.sleep(turn % 10 / 30_000)  # Now and then, it leaves just as the daemon has done with it.


def test_clients_that_leave_at_once_cost_no_other_its_answer(daemon):
    daemon.start()
    with concurrent.futures.ProcessPoolExecutor(8) as clients:
        list(clients.map(ask_again_and_again, [daemon.socket] * 8, [True, False] * 4))


def test_events_tell_of_records_and_notices(daemon):
    daemon.write_jobs(by_hand("bad", "exit 3"))
    daemon.start()
    with daemon.connect() as events:
        assert events.call("events") == {}
        final = daemon.run("bad")
        seen = []
        while not seen or seen[-1].get("record") != final:
            seen.append(events.receive()["params"])
    assert any(event["type"] == "notice" and "exit 3" in event["text"] for event in seen)
    assert {event["job"] for event in seen} == {"bad"}


def test_a_listener_that_falls_far_behind_is_disconnected(daemon):
    daemon.write_jobs([by_hand(f"job{number}") for number in range(300)])
    daemon.start()
    with daemon.connect() as events:
        events.call("events")
        for _ in range(3):
            daemon.rpc("pause", all=True, reason="\x1b" * 1024)
            daemon.rpc("resume", all=True)
        assert 0 < len(list(iter(events.receive, None))) < 1800


def test_logs_follow_a_run_as_it_writes_and_through_its_attempts(daemon):
    script = f"printf 'try\\377'$SCHEDULERD_ATTEMPT; until [ -e {daemon.scratch}/gate ]; do sleep 0.05; done; exit 4"
    daemon.write_jobs(by_hand("flaky", script, retry={"attempts": 2, "delays": "50ms"}))
    daemon.start()
    run = daemon.rpc("run", job="flaky")["id"]
    with daemon.connect() as follower:
        follower.send("logs", run=run, follow=True)
        assert follower.receive()["method"] == "output"
        (daemon.scratch / "gate").touch()
        assert follower.result()["attempt"] == 2
    assert daemon.output(run=run, follow=True) == b"try\xff1try\xff2"
    assert daemon.output(run=run, attempt=1) == b"try\xff1"
    assert daemon.output(job="flaky") == b"try\xff2"


def test_selections_take_names_globs_and_tags(daemon):
    daemon.write_jobs(by_hand("备份"), by_hand("dump", tags=["db"]), by_hand("sweep"))
    daemon.start()

    def names(**selection):
        return [summary["name"] for summary in daemon.rpc("list", **selection)]

    assert names(jobs=["sweep", "dump", "sweep"]) == ["dump", "sweep"]
    assert names(jobs=["备?"], tags=["db"]) == ["dump", "备份"]
    with pytest.raises(Refused, match="did you mean"):
        daemon.rpc("pause", jobs=["dump", "swep"])
    with pytest.raises(Refused, match="no job is selected"):
        daemon.rpc("pause")
    assert {summary["state"] for summary in daemon.rpc("list")}.isdisjoint({"paused"})


def test_a_batch_of_tasks_is_judged_one_by_one_and_history_comes_in_pages(daemon):
    daemon.start()
    task = {"command": "true", "in": "1h"}
    keyed = {**task, "key": "once"}
    bad, first, twin, *rest = daemon.rpc("submitBatch", tasks=[{"comand": "true"}, keyed, keyed, *[task] * 1200])

    assert "comand" in bad["error"]["message"]
    assert twin["id"] == first["id"]
    assert [record["id"] for record in daemon.history()] == [record["id"] for record in [first, *rest]]
    assert len(daemon.rpc("history", limit=700)) == 700
    assert {record["outcome"] for record in daemon.rpc("kill", job="submit")} == {"killed"}


def test_a_job_can_be_moved_explained_and_drawn(daemon):
    daemon.write_jobs({"name": "yearly", "cron": "0 0 1 1 *", "zone": "UTC", "command": "false"})
    daemon.start()
    times = daemon.rpc("inspect", job="yearly", count=150, **{"from": "2100-06-01"})["nextTimes"]
    assert times == [f"{year}-01-01T00:00:00Z" for year in range(2101, 2251)]

    daemon.rpc("reschedule", job="yearly", **{"in": "10ms"})

    [record] = daemon.wait_for("yearly", "failed")
    assert daemon.rpc("why", job="yearly")["records"] == [record]
    assert "f" in daemon.rpc("timeline")["rows"][0]["cells"]
    assert [summary["lastRun"] for summary in daemon.rpc("list", failed=True)] == [record]


def test_the_metrics_listener_follows_the_settings(daemon):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = "127.0.0.1:%d" % squatter.getsockname()[1]
        daemon.write_settings(metrics={"listen": address})
        daemon.write_jobs(by_hand("dump"))
        daemon.start()
        assert [problem["kind"] for problem in daemon.rpc("status")["problems"]] == ["metrics"]
    daemon.rpc("reload")
    daemon.run("dump")
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open

    with fetch(f"http://{address}/metrics") as reply:
        assert '"dump"' in reply.read().decode()
    assert '"dump"' in daemon.rpc("metrics")["text"]
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(f"http://{address}/")

    daemon.write_settings({})
    daemon.rpc("reload")
    with pytest.raises(urllib.error.URLError, match="refused"):
        fetch(f"http://{address}/metrics")
