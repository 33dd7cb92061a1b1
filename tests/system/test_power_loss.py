"""Pulls the plug POWER_CUTS times under load, then holds the history against what the jobs themselves wrote."""

import json
import os
import random
import re
from collections import Counter
from datetime import datetime

from guest import WITNESS
from machine import eventually

CUTS = int(os.environ.get("POWER_CUTS", "3"))
PERIOD = 2
CRON = f"*/{PERIOD} * * * * *"
SAY = f'echo "%s $SCHEDULERD_JOB $SCHEDULERD_RUN $SCHEDULERD_ATTEMPT $SCHEDULERD_DUE ." >{WITNESS}'
JOBS = {
    "quick": {"cron": CRON},
    "slow": {"cron": CRON, "work": "sleep 3"},
    "eager": {"cron": CRON, "misfire": "all", "misfireLimit": 2},
    "rate": {"fixedRate": f"{PERIOD}s", "work": "sleep 1"},
    "flaky": {"fixedDelay": "1s", "work": "false", "retry": {"attempts": 3, "delays": "500ms"}},
}
# It reports a submission only after schedctl has, so each that it reports must survive.
CLIENT = f"""
while sleep 0.5; do
  run=$(schedctl submit --in 30d -- true) && echo "accepted $run ." >{WITNESS}
done
"""


def command(work):
    return ["sh", "-c", f"{SAY % 'start'}; {work}; status=$?; {SAY % 'end'}; exit $status"]


def witnessed(guest, word):
    """The whole lines that start with `word`, as lists of their other words."""
    return [line.split() for line in re.findall(rf"^{word} (.*) \.$", guest.witness.read_text(), re.MULTILINE)]


def cut_power_under_load(guest, lines):
    guest.sh("systemd-run sh /etc/client")
    accepted = len(witnessed(guest, "accepted"))
    eventually(lambda: len(witnessed(guest, "accepted")) > accepted, "a submission")
    starts = len(witnessed(guest, "start"))
    eventually(lambda: len(witnessed(guest, "start")) >= starts + lines, "runs to start")
    guest.power_off()
    with guest.witness.open("a") as witness:
        witness.write("\ncut power .\n")
    guest.boot()


def overlaps(witness):
    live = set()
    for word, job in re.findall(r"^(start|end|cut) (\S+) .*\.$", witness, re.MULTILINE):
        if word == "start" and job in live:
            yield job
        live = {"start": live | {job}, "end": live - {job}, "cut": set()}[word]


def unaccounted_due_times(records):
    firsts = [record for record in records if record["attempt"] <= 1]
    times = [datetime.fromisoformat(record[key]).timestamp() for record in firsts for key in ("due", "lastDue")
             if record[key]]
    return round((max(times) - min(times)) / PERIOD) + 1 - sum(record["count"] for record in firsts)


def test_power_cuts_lose_nothing_and_repeat_nothing(guest):
    guest.write("/etc/schedulerd/schedulerd.json", '{"history": {"runsPerJob": 100000}}')
    guest.write("/etc/client", CLIENT)
    for name, fields in JOBS.items():
        fields = dict(fields)
        guest.save_job(name, command=command(fields.pop("work", "true")), **fields)
    guest.sh("sync")

    chance = random.Random(1)
    for _ in range(CUTS):
        cut_power_under_load(guest, chance.randint(3, 20))
    guest.ctl("pause " + " ".join(JOBS))
    eventually(lambda: all(record["outcome"] != "running" for record in guest.ctl("history --limit 0")),
               "the last runs to end")

    records = guest.ctl("history --limit 0")
    guest.witness.with_name("records.json").write_text(json.dumps(records))  # for looking into a failure
    outcomes = {(record["id"], record["attempt"]): record["outcome"] for record in records}
    starts = witnessed(guest, "start")
    started = [(int(run), int(attempt)) for _, run, attempt, _ in starts]
    ended = {(int(run), int(attempt)) for _, run, attempt, _ in witnessed(guest, "end")}
    accepted = [int(run) for [run] in witnessed(guest, "accepted")]
    print(f"{CUTS} cuts: {len(started)} starts, {len(ended)} ends, {len(accepted)} submissions;",
          dict(Counter(outcomes.values())))

    assert guest.sh("sqlite3 -readonly /var/lib/schedulerd/schedulerd.db 'pragma integrity_check'") == "ok"
    assert len(set(started)) == len(started), "an attempt started twice"
    assert len({(job, attempt, due) for job, _, attempt, due in starts}) == len(starts), "a due time ran twice"
    assert list(overlaps(guest.witness.read_text())) == []
    assert {outcomes.get(key) for key in set(started) - ended} == {"lost"}
    assert {outcomes.get(key) for key in ended} <= {"succeeded", "failed", "lost"}
    assert {key for key, outcome in outcomes.items() if outcome in ("succeeded", "failed")} <= ended
    assert set(accepted) <= {record["id"] for record in records if record["outcome"] == "waiting"}
    assert len(set(accepted)) == len(accepted), "a run's number was given twice"
    for name in "quick", "slow", "eager", "rate":
        assert unaccounted_due_times([record for record in records if record["job"] == name]) == 0, name
