import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "chart", "node", "cluster")

from harness import ROOT, free_port  # noqa: E402
from node import Node  # noqa: E402


class Postgres:
    def __init__(self) -> None:
        port = free_port()
        self.url = f"postgresql://hallmark@127.0.0.1:{port}/postgres"
        command = [ROOT / "scripts/postgres.sh", str(port)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout.readline()

    def stop(self) -> None:
        print("stop", file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "stop\n"


@pytest.fixture
def postgres() -> Iterator[Postgres]:
    server = Postgres()
    yield server
    server.process.communicate(timeout=60)


@pytest.fixture
def node(tmp_path: Path) -> Iterator[Node]:
    node = Node(tmp_path)
    yield node
    node.close()
