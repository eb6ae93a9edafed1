"""Starts and ends this program's descendants, and no other process."""

import ctypes
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType

# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None
PR_SET_CHILD_SUBREAPER = 36

_started: set[int] = set()


def adopt_orphans() -> None:
    """Patroni detaches PostgreSQL from itself. This makes PostgreSQL a child of this program, and not of init."""

    def reap(number: int, frame: FrameType | None) -> None:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass

    signal.signal(signal.SIGCHLD, reap)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def start(command: list[str], log: Path) -> int:
    with log.open("a") as output:
        pid = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            # The caller's PG, PATRONI and ETCD variables would override the settings.
            env={"PATH": "/usr/bin:/bin", "HOME": str(log.parent)},
            user=OWNER,
            group=OWNER,
            extra_groups=[] if OWNER else None,
            start_new_session=True,
        ).pid
    _started.add(pid)
    return pid


def descendants(ancestor: int) -> list[int]:
    parents = {}
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit():
            with suppress(OSError):
                parents[int(entry.name)] = int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1])
    found = [ancestor]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return found[1:]


def send(number: signal.Signals, pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def kill_with_descendants(*pids: int) -> None:
    own = descendants(os.getpid())
    send(signal.SIGKILL, [each for pid in pids if pid in own for each in (pid, *descendants(pid))])


def end_all() -> None:
    # Patroni goes first, or it would restart PostgreSQL.
    send(signal.SIGKILL, [pid for pid in descendants(os.getpid()) if pid in _started])
    # After SIGQUIT, PostgreSQL frees its shared memory. After SIGKILL, it cannot.
    deadline = time.monotonic() + 5
    while pids := descendants(os.getpid()):
        send(signal.SIGQUIT if time.monotonic() < deadline else signal.SIGKILL, pids)
        time.sleep(0.1)
