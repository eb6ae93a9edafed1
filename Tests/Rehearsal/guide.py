"""Runs the rollout guide's own commands, one numbered step at a time, in one shell."""

import os
import random
import re
import select
import signal
import socket
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
USUAL_PORTS = [8080, 8081, 8090, 8091, 8000, 8001, 3000, 5433]
# This limit only ends a step that would hang.
STEP_SECONDS = 180
PREAMBLE = """
exec 9>&1
finish() {
    set +e
    trap '' TERM
    echo ended >&9
    # A step that fails may leave the database suspended, and it could then never shut down.
    [ -z "${POSTMASTER:-}" ] || { pkill -CONT -P $POSTMASTER; kill -CONT $POSTMASTER; } 2>/dev/null
    wait
}
trap finish EXIT
"""


class Failure(Exception):
    pass


def free_ports(count: int) -> list[int]:
    """Takes them from below the ports that the system gives to clients, so that a restarted replica finds its own."""
    ports = []
    for port in random.sample(range(10_000, 32_000), 1000):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise Failure("Too few ports are free.")


class Guide:
    """Only the ports differ from the page."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.folder = folder
        self.ports = dict(zip(USUAL_PORTS, free_ports(len(USUAL_PORTS)), strict=True))
        self.steps: dict[str, str] = {}
        for section in (PROJECT / "docs/guides/rollout.md").read_text().split("\n## "):
            if script := "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)):
                self.steps[section.splitlines()[0]] = re.sub(r"\b\d{4}\b", self._free_port, script)

        for name in ("examples", "scripts"):
            (folder / name).symlink_to(PROJECT / name)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("HALLMARK_")}
        self.environment["PATH"] = f"{binary.parent}:{os.environ['PATH']}:/usr/sbin"
        self.environment["no_proxy"] = "127.0.0.1"
        self._shell = subprocess.Popen(
            ["bash", "-euo", "pipefail"],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        print(PREAMBLE, file=self._shell.stdin, flush=True)

    def _free_port(self, number: re.Match[str]) -> str:
        return str(self.ports.get(int(number[0]), number[0]))

    def run_step(self, title: str) -> None:
        """A comment that starts with `# →` is something that the step prints, in that order."""
        output = unread = self.run(self.steps[title])
        for promise in re.findall(r"# → (.*)", self.steps[title]):
            _, found, unread = unread.partition(promise)
            if not found:
                raise Failure(f"The step does not print {promise}. It prints:\n{output}")

    def run(self, script: str) -> str:
        (self.folder / "step.sh").write_text(script)
        output = self.folder / "step.out"
        # Servers from an earlier step still hold the old file open.
        output.unlink(missing_ok=True)
        print("source step.sh </dev/null &>step.out; echo done", file=self._shell.stdin, flush=True)
        if not select.select([self._shell.stdout], [], [], STEP_SECONDS)[0]:
            raise Failure(f"These commands hang:\n{script}\nThey printed:\n{output.read_text()}")
        if self._shell.stdout.readline() != "done\n":
            raise Failure(f"One of these commands failed:\n{script}\nThey printed:\n{output.read_text()}")
        return output.read_text()

    def close(self) -> None:
        os.killpg(self._shell.pid, signal.SIGTERM)
        self._shell.wait(timeout=STEP_SECONDS)
