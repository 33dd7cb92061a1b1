"""Hooks by command and by mail, as real processes. Those by HTTP are in test_http.py."""

import email
import email.policy
import json

import pytest
from harness import needs_root, wait_until
from jobs import UNTIL_GATE, lines_of, manual, open_gate, start_in_scratch


def noted_in(file, **fields):
    return {"command": f"cat >> {file}", **fields}


def calls(daemon, file, count=1):
    """What the hooks that write `file` were told, once there are `count` calls and no hook is left to run."""
    lines_of(daemon, file, count)
    wait_until(lambda: (status := daemon.rpc("status"))["running"] + status["waiting"] == 0, "the hooks to end")
    return [json.loads(line) for line in lines_of(daemon, file)]


def run_to_exit_with(daemon, *codes):
    """The numbers of the runs of a job that exits with what is in the file "code"."""
    def once(code):
        daemon.write(daemon.scratch / "code", str(code))
        return daemon.run("job")["id"]

    return [once(code) for code in codes]


def test_each_of_the_four_hooks_hears_of_its_own_runs(daemon):
    hooks = {hook: noted_in(hook) for hook in ("onFailure", "onSuccess", "onRecovery", "onOutput")}
    start_in_scratch(daemon, manual('code=$(cat code); [ $code != 3 ] || echo "disk full" >&2; exit $code', **hooks))
    good, silent, loud, mended = run_to_exit_with(daemon, 0, 2, 3, 0)

    heard = {hook: [call["id"] for call in calls(daemon, hook)] for hook in hooks}
    assert heard == {"onFailure": [silent, loud], "onSuccess": [good, mended], "onRecovery": [mended],
                     "onOutput": [loud]}
    call = calls(daemon, "onFailure")[1]
    assert (call["job"], call["outcome"], call["exitCode"], call["output"]) == ("job", "failed", 3, "disk full\n")
    assert "exit 3" in call["text"]


def test_a_streak_and_a_rate_limit_outlive_the_daemon(daemon):
    start_in_scratch(daemon, manual("exit $(cat code)", onRecovery=noted_in("recovered"),
                                    onFailure=[noted_in("streak", after=3), noted_in("rare", atMostEvery="1h")]))
    first, _, _, _ = run_to_exit_with(daemon, 1, 0, 1, 1)
    daemon.kill()
    daemon.start()
    [third_in_a_row] = run_to_exit_with(daemon, 1)
    assert [call["id"] for call in calls(daemon, "streak")] == [third_in_a_row]
    assert [call["id"] for call in calls(daemon, "rare")] == [first]


def test_a_run_that_ended_without_a_daemon_reaches_its_hook_once_with_its_output(daemon):
    start_in_scratch(daemon, manual(f"echo >> started; {UNTIL_GATE}; echo late; exit 1", onFailure=noted_in("told")))
    daemon.ctl("run", "job")
    lines_of(daemon, "started")
    daemon.kill()
    open_gate(daemon)
    wait_until(lambda: not daemon.runner_pid(), "the runner to leave")
    daemon.start().restart()
    assert [call["output"] for call in calls(daemon, "told")] == ["late\n"]


def test_a_failure_is_heard_although_the_retries_never_run_out(daemon):
    start_in_scratch(daemon, {"name": "job", "fixedRate": "200ms", "command": "false", "retry": {"attempts": 6},
                              "onFailure": noted_in("told")})
    assert json.loads(lines_of(daemon, "told")[0])["outcome"] == "failed"


def test_an_overdue_job_is_told_of(daemon):
    start_in_scratch(daemon, manual("true", expectSuccessEvery="100ms", onFailure=noted_in("told")))
    assert [call["event"] for call in calls(daemon, "told")] == ["overdue"]
    assert "overdue" in daemon.ctl("status", status=1).stdout


def test_a_task_has_hooks_too(daemon):
    daemon.start().ctl("submit", "--on-failure", "cat >> told", "--timeout", "50ms", "--", "sleep", "999",
                       cwd=daemon.scratch)
    assert [call["outcome"] for call in calls(daemon, "told")] == ["timedOut"]


@pytest.mark.parametrize("field", ["workingDirectory", "environmentFile"])
def test_a_hook_does_without_what_kept_its_job_from_starting(daemon, field):
    start_in_scratch(daemon, manual("true", onFailure=noted_in(daemon.scratch / "told"), **{field: "/no/such"}))
    daemon.run("job")
    assert "/no/such" in calls(daemon, "told")[0]["reason"]


def test_the_hook_of_a_missing_program_runs_in_the_jobs_folder(daemon):
    start_in_scratch(daemon, manual(["/no/such"], onFailure=noted_in("told")))
    daemon.run("job")
    assert calls(daemon, "told")[0]["outcome"] == "launchFailed"


@needs_root
def test_a_hook_runs_as_the_jobs_user(daemon):
    start_in_scratch(daemon, manual("true", user="nobody", onSuccess={"command": "id -un >> told"}))
    daemon.run("job")
    assert lines_of(daemon, "told") == ["nobody"]


def test_neither_a_name_nor_output_adds_a_header_to_a_mail(daemon):
    sendmail = f'#!/bin/sh\ncd {daemon.scratch}; cat > mail; echo "$@" > to\n'
    daemon.write(daemon.scratch / "sendmail", sendmail).chmod(0o755)
    name = "Bcc:备份"
    start_in_scratch(daemon, manual(r"printf 'Bcc: eve\r\nX-Added: 1\n\n.\nlast\rCc: eve\n'; exit 1", name,
                                    environment={"PATH": str(daemon.scratch)}, onFailure={"mail": "alice, bob"}))
    daemon.run(name)

    assert lines_of(daemon, "to") == ["-i -- alice bob"]
    mail = email.message_from_bytes((daemon.scratch / "mail").read_bytes(), policy=email.policy.default)
    assert {"bcc", "cc", "x-added"}.isdisjoint(header.lower() for header in mail)
    assert name in mail["Subject"] and "X-Added: 1" in mail.get_content()
