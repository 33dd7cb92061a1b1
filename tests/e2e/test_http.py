"""HTTP jobs and hooks against servers on the loopback interface."""

import json
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from harness import wait_until
from web import Server


@pytest.fixture
def server():
    with Server().serving() as started:
        yield started


def fetch(daemon, request, **fields):
    """The record and the output of an HTTP job that is run by hand."""
    daemon.write_jobs({"name": "job", "triggers": [], "http": request, **fields})
    if daemon.process:
        daemon.rpc("reload")
    else:
        daemon.start()
    record = daemon.run("job")
    return record, daemon.output(run=record["id"])


def test_the_reply_is_the_output(daemon, server):
    record, output = fetch(daemon, {"url": server.url + "/a?b=c"})
    assert (record["outcome"], output) == ("succeeded", b"reply")
    assert server.requests[0][:2] == ("GET", "/a?b=c")


@pytest.mark.parametrize("fields, method, body", [
    ({"body": '{"a": "${KEPT}"}'}, "POST", b'{"a": "${KEPT}"}'),
    ({"method": "PUT", "body": "x" * 200_000}, "PUT", b"x" * 200_000),
    ({"method": "POST"}, "POST", b""),
    ({"method": "HEAD"}, "HEAD", b""),
], ids=["json", "large", "empty", "head"])
def test_method_and_body_arrive(daemon, server, fields, method, body):
    assert fetch(daemon, {"url": server.url, **fields})[0]["outcome"] == "succeeded"
    assert (server.requests[0].method, server.requests[0].body) == (method, body)


@pytest.mark.parametrize("status, fields, reason", [
    (503, {}, "HTTP status 503"),
    (302, {}, "HTTP status 302; redirects are not followed"),
    (404, {"expectStatus": [404]}, None),
    (200, {"expectStatus": [404]}, "HTTP status 200"),
])
def test_the_status_decides(daemon, server, status, fields, reason):
    server.status_for = lambda request: status
    record, _ = fetch(daemon, {"url": server.url, **fields})
    assert (record["outcome"], record["reason"]) == ("failed" if reason else "succeeded", reason)
    assert len(server.requests) == 1


def test_a_refused_connection_says_so(daemon):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        record, _ = fetch(daemon, {"url": f"http://127.0.0.1:{deaf.getsockname()[1]}"})
    assert record["reason"].endswith("Connection refused")


def test_a_server_that_hangs_times_out(daemon, server):
    server.status_for = lambda request: None
    assert fetch(daemon, {"url": server.url}, timeout="300ms")[0]["outcome"] == "timedOut"


def test_secrets_reach_the_server_and_nothing_else(daemon, server):
    seen = []

    def look_around(_):
        seen.extend(Path(f"/proc/{pid}/cmdline").read_text() for pid in daemon.job_pids())
        return 500

    server.status_for = look_around
    secrets = daemon.write(daemon.scratch / "secrets", "TOKEN=hunter2\n")
    request = {"url": server.url + "/${TOKEN}/${ABSENT:x}", "headers": {"Authorization": "Bearer ${TOKEN}"}}
    record, output = fetch(daemon, request, environmentFile=str(secrets))
    assert (server.requests[0].path, server.requests[0].headers["Authorization"]) == ("/hunter2/x", "Bearer hunter2")
    assert seen and "hunter2" not in repr([seen, record, output, daemon.log(), daemon.rpc("export")])


@pytest.mark.parametrize("environment, reason", [
    ({}, 'header "X-Note": ${NOTE} is not set in the job\'s environment'),
    ({"NOTE": "a\r\nX-Added: b"}, 'header "X-Note": it holds a line break'),
])
def test_a_header_that_cannot_be_filled_sends_nothing(daemon, server, environment, reason):
    record, _ = fetch(daemon, {"url": server.url, "headers": {"X-Note": "${NOTE}"}}, environment=environment)
    assert (record["reason"], server.requests) == (reason, [])


def test_a_variable_cannot_choose_another_protocol(daemon):
    private = daemon.write(daemon.scratch / "private", "contents")
    record, output = fetch(daemon, {"url": "${URL}"}, environment={"URL": private.as_uri()})
    assert record["outcome"] == "failed" and b"contents" not in output


def test_certificates_are_verified(daemon):
    key, certificate = daemon.scratch / "key", daemon.scratch / "certificate"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate,
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trusting = {"SSL_CERT_FILE": str(certificate)}
    with Server(tls).serving() as server:
        assert "certificate" in fetch(daemon, {"url": server.url})[0]["reason"]
        other_name = server.url.replace("127.0.0.1", "localhost")
        assert "certificate" in fetch(daemon, {"url": other_name}, environment=trusting)[0]["reason"]
        assert server.requests == []
        assert fetch(daemon, {"url": server.url}, environment=trusting)[1] == b"reply"


def test_a_hook_posts_the_record_and_the_end_of_the_output(daemon, server):
    daemon.write_jobs({"name": "job", "triggers": [], "command": "echo disk full; exit 2",
                       "onFailure": {"http": {"url": server.url}}})
    daemon.start().run("job")
    request = wait_until(lambda: server.requests)[0]
    assert (request.method, request.headers["Content-Type"]) == ("POST", "application/json")
    assert "job" in json.loads(request.body)["text"] and b"disk full" in request.body


def test_a_hook_is_tried_again_after_a_restart_and_its_failure_is_recorded(daemon, server):
    server.status_for = lambda request: 503 if len(server.requests) == 1 else 200
    daemon.write_jobs({"name": "job", "triggers": [], "command": "true", "onSuccess": {"http": server.url}})
    daemon.start().run("job")
    [record] = daemon.wait_for("job", "failed")
    assert (record["cause"], record["reason"]) == ("hook", "HTTP status 503")
    daemon.restart()
    wait_until(lambda: len(server.requests) == 2)
    assert server.requests[0].body == server.requests[1].body
