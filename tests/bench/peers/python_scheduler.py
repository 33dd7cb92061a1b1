"""python_scheduler.py PROBE STARTS JOBS [DATABASE]: APScheduler, in memory or on SQLite."""

import os
import sys
import threading
from contextlib import closing

from apscheduler.executors.pool import ThreadPoolExecutor  # type: ignore[import]
from apscheduler.schedulers.background import BackgroundScheduler  # type: ignore[import]


def run_probe(label: str) -> None:
    os.waitpid(os.posix_spawn(sys.argv[1], [sys.argv[1], sys.argv[2], label], os.environ), 0)


def sqlite_store(path: str) -> object:
    """At its fastest: a log ahead, no sync at a commit, and connections that stay open."""
    import sqlite3

    from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore  # type: ignore[import]
    from sqlalchemy.pool import SingletonThreadPool  # type: ignore[import]

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path)
        connection.execute("PRAGMA synchronous=NORMAL")
        return connection

    with closing(connect()) as first:
        first.execute("PRAGMA journal_mode=WAL")
    return SQLAlchemyJobStore("sqlite://", engine_options={"creator": connect, "poolclass": SingletonThreadPool})


def main() -> None:
    scheduler = BackgroundScheduler(timezone="UTC", executors={"default": ThreadPoolExecutor(4)})
    if len(sys.argv) > 4:
        scheduler.add_jobstore(sqlite_store(sys.argv[4]))
    with open(sys.argv[3]) as jobs:
        for line in jobs:
            label, period, _, offset, cron = line.split(",")
            trigger = {"trigger": "cron", **dict(zip(("second", "minute", "hour"), cron.split()))}
            if int(offset):
                start = f"2020-01-01 00:00:00.{int(offset):03}000"
                trigger = {"trigger": "interval", "seconds": int(period), "start_date": start}
            scheduler.add_job(run_probe, args=[label], id=label, misfire_grace_time=None, **trigger)
    scheduler.start()
    run_probe("ready")
    threading.Event().wait()


if __name__ == "__main__":
    main()
