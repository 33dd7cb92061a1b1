"""Measures schedulerd beside other schedulers. The table goes to stdout, and each raw figure to stderr."""

import argparse
import os
import platform
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import alone
import beside_peers
import in_cluster
import wide
from figures import Figure, Plan, markdown
from schedulers import SCHEDULERS
from trial import Failed

ROWS: dict[str, Callable[[Plan], Iterator[Figure]]] = {
    "lateness": beside_peers.lateness,
    "herd": beside_peers.herd,
    "start": beside_peers.start_and_memory,
    "idle": alone.idle,
    "million": alone.million,
    "reload": alone.reload,
    "next": beside_peers.next_due_time,
    "commands": alone.quick_commands,
    "bulk": alone.bulk_commands,
    "engine": alone.engine,
    "batch": alone.batch,
    "load": alone.load,
    "conditions": wide.conditions,
    "shapes": wide.shapes,
    "cluster": in_cluster.beside_quartz,
    "database": in_cluster.database_load,
}
PEERS = [name for name in SCHEDULERS if name != "schedulerd"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="packaging/dev bench", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help="from %(choices)s")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, metavar="PEER",
                        help="from %(choices)s; none if the list is empty")
    parser.add_argument("--quick", action="store_true",
                        help="as many jobs, but fewer repetitions and records; a full run takes half an hour")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of jobs, tasks and records")
    parser.add_argument("--expressions", type=Path, default=Path(__file__).with_name("expressions.txt"),
                        metavar="FILE", help="for the row next, one a line")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding ends the schedulers.

    expressions = options.expressions.read_text().splitlines()
    plan = Plan(options.build, options.peers, options.scale, options.quick, expressions)
    print(f"{os.cpu_count()} cores, Linux {platform.release()}, load {os.getloadavg()[0]:.2f} at the start\n")
    figures: list[Figure] = []
    status = 0
    try:
        for row in options.rows:
            print(f"{time.strftime('%X')} {row}", file=sys.stderr)
            try:
                figures.extend(ROWS[row](plan))
            except Failed as failure:
                print(f"  FAILED: {failure}", file=sys.stderr)
                status = 1
    finally:
        print(markdown(figures))
    return status


if __name__ == "__main__":
    sys.exit(main())
