"""The chart in a real API server. Each pod that it admits is started by the stand-in for a node."""

import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from chart import POSTGRESQL, SQLITE, Json
from cluster import Cluster
from conftest import Postgres
from harness import ROOT, eventually
from node import Node, Pod

UPGRADE = "helm upgrade --install hallmark deploy/helm/hallmark"
SECRET = "kubectl create secret generic hallmark --from-literal={master-secret,admin-key}=$(openssl rand -hex 32)"

# This only lets the API server store a ServiceMonitor. The Operator's own definition would also check its fields.
MONITOR_DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
    "spec": {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(shared_cluster: Cluster, request: pytest.FixtureRequest) -> Cluster:
    shared_cluster.enter_restricted_namespace(re.sub("[^a-z]", "-", request.node.name)[:60].strip("-"))
    return shared_cluster


class Rollout:
    """Keeps a process running for each of the cluster's pods, and marks a pod ready once its probes pass."""

    def __init__(self, cluster: Cluster, node: Node) -> None:
        self.cluster, self.node = cluster, node
        self.running: dict[str, Pod] = {}

    def finish(self) -> list[int]:
        """Returns how many pods were running at each step."""
        counts, deadline = [], time.monotonic() + 120
        while time.monotonic() < deadline:
            is_done = "successfully" in self.cluster.shell("kubectl rollout status deploy/hallmark --watch=false")
            pods = {pod["metadata"]["name"]: pod for pod in self.cluster.get("pods")}
            for name in self.running.keys() - pods.keys():
                self.running.pop(name).kill()
            counts.append(len(self.running))
            if is_done:
                return counts
            for name in pods.keys() - self.running.keys():
                self.running[name] = self.node.start(pods[name], self.cluster.get("configmaps,secrets"))
                assert self.running[name].probe("readiness") == 200
                self.cluster.mark_ready(pods[name])
            time.sleep(0.2)
        pytest.fail(self.cluster.shell("kubectl get events"))

    @property
    def pod(self) -> Pod:
        return next(iter(self.running.values()))


def evict(cluster: Cluster, pod: Json) -> subprocess.CompletedProcess[str]:
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
    path = "/api/v1/namespaces/{namespace}/pods/{name}/eviction".format(**pod["metadata"])
    return cluster.attempt(f"kubectl create --raw {path} --filename -", eviction)


def test_the_guide(cluster: Cluster, postgres: Postgres, node: Node) -> None:
    rollout, printed, enrolled = Rollout(cluster, node), "", []
    section = (ROOT / "docs/guides/deploy.md").read_text().split("\n### On Kubernetes\n")[1].split("\n## ")[0]
    for block in re.findall(r"```console\n(.*?)```", section, re.S):
        if block.startswith("kubectl exec"):
            for line in block.splitlines():
                command = line.removeprefix("kubectl exec deploy/hallmark -- ").split()
                # Like `serve`, a command that opens the database must be told of the test root.
                trust = ["--test-root", "/root.pem"] if command[1] in ("doctor", "database") else []
                printed += rollout.pod.run(*command, *trust)
        else:
            printed += cluster.shell(f"DATABASE_URL={postgres.url}\n{block}")
            rollout.finish()
            enrolled += [pod.phone("enrol")["instance_id"] for pod in rollout.running.values()]
    assert len(enrolled) == 1 + 3
    assert "http://hallmark-private.test-the-guide.svc:8081" in printed
    assert "/var/lib/hallmark/hallmark.sqlite" in printed and "finalized" in printed
    assert [pod.variables["HALLMARK_DATABASE"] for pod in rollout.running.values()] == [postgres.url] * 3


def test_sqlite_keeps_its_data_through_an_upgrade_and_a_reinstall(cluster: Cluster, node: Node) -> None:
    rollout = Rollout(cluster, node)
    cluster.shell(f"{SECRET}; {UPGRADE} --values {SQLITE}")
    rollout.finish()
    instance = rollout.pod.phone("enrol")["instance_id"]

    cluster.shell(f"{UPGRADE} --values {SQLITE} --set settings.token_lifetime=600")
    assert 0 in rollout.finish()
    grant = rollout.pod.phone("renew")
    assert (grant["instance_id"], grant["expires_in"]) == (instance, 600)

    (claim,) = cluster.get("persistentvolumeclaims")
    cluster.shell("helm uninstall hallmark")
    assert cluster.get("deployments,services,networkpolicies") == []
    cluster.shell(f"{UPGRADE} --values {SQLITE}")
    assert [item["metadata"]["uid"] for item in cluster.get("persistentvolumeclaims")] == [claim["metadata"]["uid"]]


def test_postgresql_upgrades_rolls_back_and_limits_evictions(cluster: Cluster, postgres: Postgres, node: Node) -> None:
    cluster.shell(
        "kubectl create --filename - && kubectl wait --for condition=established crd --all", MONITOR_DEFINITION
    )
    cluster.shell(f"{SECRET}; kubectl create secret generic hallmark-database --from-literal=url={postgres.url}")
    upgrade, rollout = f"{UPGRADE} --values {POSTGRESQL} --set serviceMonitor.enabled=true", Rollout(cluster, node)
    cluster.shell(upgrade)
    rollout.finish()
    assert len(cluster.get("servicemonitors")) == 1
    instance = rollout.pod.phone("enrol")["instance_id"]

    for command, lifetime in [(f"{upgrade} --set settings.token_lifetime=600", 600), ("helm rollback hallmark", 3600)]:
        cluster.shell(command)
        assert min(rollout.finish()) == 3
        grants = [pod.phone("renew") for pod in rollout.running.values()]
        assert [(grant["instance_id"], grant["expires_in"]) for grant in grants] == [(instance, lifetime)] * 3

    eventually(lambda: cluster.get("poddisruptionbudgets")[0]["status"]["disruptionsAllowed"], 1, 30)
    first, second, _ = cluster.get("pods")
    assert evict(cluster, first).returncode == 0
    assert "disruption budget" in evict(cluster, second).stderr


def test_the_namespace_refuses_a_pod_that_is_not_restricted(cluster: Cluster) -> None:
    done = cluster.attempt(f"{UPGRADE} --values {SQLITE} --set podSecurityContext.runAsNonRoot=false")
    assert "warn" in done.stderr.lower() and "runAsNonRoot" in done.stderr
    eventually(lambda: "violates PodSecurity" in cluster.shell("kubectl get events"), True, 30)
    assert cluster.get("pods") == []


@pytest.mark.parametrize(("old", "new"), [(SQLITE, POSTGRESQL), (POSTGRESQL, SQLITE)], ids=["sqlite", "postgresql"])
def test_a_running_release_cannot_leave(cluster: Cluster, old: Path, new: Path) -> None:
    cluster.shell(f"{UPGRADE} --values {old}")
    assert "switch between SQLite and PostgreSQL" in cluster.attempt(f"{UPGRADE} --values {new}").stderr
    cluster.shell(f"{UPGRADE} --values {old} --set replicaCount=0; {UPGRADE} --values {new}")
