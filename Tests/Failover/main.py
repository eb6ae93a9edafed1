"""Starts the cluster, and carries out the orders on standard input. Run it with scripts/patroni.sh."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import processes
from cluster import Cluster

SECONDS_PER_ORDER = 180
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def carry_out(name: str, action: Callable[[], None], folder: Path) -> None:
    def give_up(number: int, frame: FrameType | None) -> None:
        for log in sorted(folder.glob("*.log")):
            print(f"\nThe end of {log.name}:", file=sys.stderr)
            print(*log.read_text(errors="replace").splitlines()[-40:], sep="\n", file=sys.stderr)
        sys.exit(f'\nThe Patroni cluster did not finish "{name}" in {SECONDS_PER_ORDER} seconds.')

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SECONDS_PER_ORDER)
    action()
    signal.alarm(0)


def serve(folder: Path, synchronous: bool) -> None:
    cluster = Cluster(folder, synchronous)
    orders = {
        "kill": cluster.kill,
        "isolate": cluster.isolate,
        "disconnect": cluster.disconnect,
        "switch": cluster.switch,
    }
    if not synchronous:
        orders["lag"] = cluster.lag
    carry_out("start", cluster.start, folder)
    print(cluster.url, flush=True)
    for name in map(str.strip, sys.stdin):
        if name not in orders:
            sys.exit(f'"{name}" is not an order. In this mode, the orders are: {", ".join(orders)}.')
        carry_out(name, orders[name], folder)
        print(name, flush=True)


def main() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit())
    processes.adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="hallmark-patroni-", dir="/tmp"))
    try:
        if processes.OWNER:
            shutil.chown(folder, processes.OWNER)
        serve(folder, synchronous=sys.argv[1] == "synchronous")
    finally:
        # Another signal must not interrupt the cleanup.
        for number in (*STOP_SIGNALS, signal.SIGALRM):
            signal.signal(number, signal.SIG_IGN)
        processes.end_all()
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
