"""The binary, started with what the chart renders."""

import base64
import json
import time

from chart import POSTGRESQL, Json, Release
from conftest import Postgres
from harness import eventually, free_port
from node import Node

KEYS = {"master-secret": "m" * 32, "admin-key": "a" * 32}


def secret(name: str, entries: dict[str, str]) -> Json:
    data = {key: base64.b64encode(text.encode()).decode() for key, text in entries.items()}
    return {"kind": "Secret", "metadata": {"name": name}, "data": data}


def test_on_sqlite_a_pod_drains_and_the_next_knows_its_phone(node: Node) -> None:
    # Helm would print this number as 1e+06.
    release = Release(drainSeconds=2, settings={"requests_per_address": 1_000_000})
    objects = [*release.objects, secret("hallmark", KEYS)]
    pod = node.start(release.pod, objects)
    assert (pod.probe("readiness"), pod.probe("liveness")) == (200, 200)
    assert (pod.get("private", "/metrics"), pod.get("public", "/metrics")) == (200, 404)
    instance = pod.phone("enrol")["instance_id"]
    events = [json.loads(line) for line in pod.log.splitlines()]
    assert [
        event["remark"] for event in events if event["event"] == "warning" and "test root" not in event["remark"]
    ] == []

    signalled = time.monotonic()
    pod.terminate()
    eventually(lambda: pod.probe("readiness"), 503, 2)
    assert (pod.probe("liveness"), pod.get("public", "/v1/config")) == (200, 200)
    assert pod.process.wait(pod.spec["terminationGracePeriodSeconds"]) == 0
    assert time.monotonic() - signalled >= 2

    assert node.start(release.pod, objects).phone("renew")["instance_id"] == instance


def test_on_postgresql_pods_share_a_phone_and_stay_ready_in_an_outage(postgres: Postgres, node: Node) -> None:
    release = Release(POSTGRESQL)
    objects = [*release.objects, secret("hallmark", KEYS), secret("hallmark-database", {"url": postgres.url})]
    first, second = (pod.wait_until_started() for pod in [node.launch(release.pod, objects) for _ in range(2)])
    assert first.phone("enrol")["instance_id"] == second.phone("renew")["instance_id"]

    postgres.stop()
    eventually(lambda: first.probe("startup"), 503, 10)
    assert (first.probe("readiness"), first.probe("liveness")) == (200, 200)


def test_an_empty_database_url_does_not_fall_back_to_sqlite(node: Node) -> None:
    release = Release(POSTGRESQL)
    pod = node.launch(
        release.pod, [*release.objects, secret("hallmark", KEYS), secret("hallmark-database", {"url": ""})]
    )
    assert pod.process.wait(30) != 0
    assert "Read-only file system" in pod.log


def test_settings_can_name_the_secrets_files(node: Node) -> None:
    apple = {"team_id": "STANDINTM1", "key_id": "STANDINKEY", "key_file": "/etc/hallmark/secrets/apple.p8"}
    release = Release(settings={"apple": apple | {"url": f"http://127.0.0.1:{free_port()}"}})
    without = node.launch(release.pod, [*release.objects, secret("hallmark", KEYS)])
    assert without.process.wait(30) == 2 and "apple.p8" in without.log
    keys = KEYS | {"apple.p8": node.emulate("apple-key")}
    assert node.start(release.pod, [*release.objects, secret("hallmark", keys)]).probe("readiness") == 200


def test_the_master_secret_can_be_replaced(node: Node) -> None:
    release = Release()
    pod = node.start(release.pod, [*release.objects, secret("hallmark", KEYS | {"new-master-secret": "n" * 32})])
    instance = pod.phone("enrol")["instance_id"]
    pod.run("hallmark", "rotate", "master-secret")
    pod.kill()
    pod = node.start(release.pod, [*release.objects, secret("hallmark", KEYS | {"master-secret": "n" * 32})])
    assert pod.phone("renew")["instance_id"] == instance
