import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("containers")

from containers import ARCHIVE, ROOT, Container, Image, free_port, run  # noqa: E402


@pytest.fixture(scope="session")
def work() -> Iterator[Path]:
    """The container's user cannot enter pytest's own folders."""
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="hallmark-image-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def image(work: Path) -> Image:
    return Image(ARCHIVE, work)


@pytest.fixture
def container(image: Image, work: Path) -> Iterator[Container]:
    folder = Path(tempfile.mkdtemp(dir=work))
    folder.chmod(0o755)
    container = Container(image, folder)
    yield container
    if container.process:
        container.stop()


@pytest.fixture(scope="session")
def identity(work: Path) -> tuple[Path, Path]:
    """A self-signed certificate, and its key."""
    certificate, key = work / "certificate.pem", work / "key.pem"
    run(
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"),
        *("-subj", "/CN=Test", "-addext", "subjectAltName=DNS:localhost,DNS:postgres"),
        *("-out", certificate, "-keyout", key),
    )
    return certificate, key


class Postgres:
    """A server with TLS. Its database hallmark needs a password, which each test sets."""

    def __init__(self, process: subprocess.Popen, port: int, identity: tuple[Path, Path]) -> None:
        self.process, self.port = process, port
        data = Path(process.stdout.readline().strip()) / "data"
        for source, name in zip(identity, ["server.crt", "server.key"], strict=True):
            run("install", "--mode", "600", "--owner", str(data.stat().st_uid), source, data / name)
        (data / "pg_hba.conf").write_text(
            "host postgres all 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.sql("ALTER SYSTEM SET ssl = on", "CREATE DATABASE hallmark", "SELECT pg_reload_conf()")

    def sql(self, *statements: str) -> None:
        url = f"postgresql://hallmark@127.0.0.1:{self.port}/postgres"
        run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url, *(f"--command={text}" for text in statements))

    def stop(self) -> None:
        print("stop", file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "stop\n"


@pytest.fixture
def postgres(identity: tuple[Path, Path]) -> Iterator[Postgres]:
    port = free_port()
    command = [ROOT / "scripts/postgres.sh", str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Postgres(process, port, identity)
