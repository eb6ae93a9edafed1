"""Compose reads the file, and the image runs with the result."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Postgres
from containers import ROOT, TEST_ROOT, Container, example, run, without_docker

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="This needs docker-compose.")

READ = ["docker-compose", "config", "--format", "json"]
# Compose would prefer the caller's own HALLMARK_ variables to those in .env.
ONLY_PATH = {"PATH": os.environ["PATH"]}


@pytest.fixture
def deploy(tmp_path: Path) -> Path:
    (tmp_path / "deploy").mkdir()
    shutil.copy(ROOT / "deploy/compose.yaml", tmp_path / "deploy")
    run("bash", "-ec", without_docker(example("docker compose up")), cwd=tmp_path)
    return tmp_path / "deploy"


def services(deploy: Path) -> dict:
    return json.loads(run(*READ, cwd=deploy, env=ONLY_PATH))["services"]


def test_the_service_and_the_health_checks_work(deploy: Path, container: Container, postgres: Postgres) -> None:
    with (deploy / ".env").open("a") as settings:
        print(f"PGPORT={postgres.port}\nHALLMARK_URL=http://127.0.0.1:{container.port}", file=settings)
    service, database = (services(deploy)[name] for name in ("hallmark", "postgres"))
    postgres.sql("ALTER USER {POSTGRES_USER} PASSWORD '{POSTGRES_PASSWORD}'".format(**database["environment"]))
    container.variables |= service["environment"]

    def are_healthy() -> tuple[bool, bool]:
        variables = ONLY_PATH | {"PGPORT": str(postgres.port)}
        of_database = subprocess.run(database["healthcheck"]["test"][1:], env=variables, capture_output=True)
        return container.attempt(*service["healthcheck"]["test"][1:]).returncode == 0, of_database.returncode == 0

    assert are_healthy() == (False, True)
    container.start()
    log = container.log.read_text()
    assert are_healthy() == (True, True)
    assert container.log.read_text() == log
    assert [line for line in log.splitlines() if '"warning"' in line and "test root" not in line] == []
    assert container.grant("enrol") == container.grant("renew")
    assert "postgres" in container.hallmark("doctor", *TEST_ROOT)
    postgres.stop()
    assert are_healthy() == (False, False)


def test_only_this_machine_can_connect(deploy: Path) -> None:
    ports = [port for service in services(deploy).values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 8080), ("127.0.0.1", 8081)]


def test_it_names_a_missing_setting(deploy: Path) -> None:
    lines = (deploy / ".env").read_text().splitlines()
    assert len(lines) == 5
    for missing in lines:
        (deploy / ".env").write_text("\n".join(line for line in lines if line != missing))
        done = subprocess.run(READ, cwd=deploy, env=ONLY_PATH, capture_output=True, text=True)
        assert f"{missing.partition('=')[0]} is missing a value" in done.stderr


def test_the_manuals_example_never_replaces_the_secrets(deploy: Path) -> None:
    before = (deploy / ".env").read_text()
    subprocess.run(["bash", "-c", without_docker(example("docker compose up"))], cwd=deploy.parent)
    assert (deploy / ".env").read_text() == before
    assert (deploy / ".env").stat().st_mode & 0o777 == 0o600
