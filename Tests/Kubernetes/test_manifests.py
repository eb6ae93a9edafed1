"""What the chart renders, and what it refuses."""

import json
import re

import pytest
import yaml
from chart import CHART, POSTGRESQL, SQLITE, Json, Release, helm, selects
from harness import ROOT
from node import BINARY, output

MONITORED = {"serviceMonitor": {"enabled": True}}


@pytest.mark.parametrize("example", [SQLITE, POSTGRESQL], ids=lambda path: path.name)
def test_lint_passes(example: object) -> None:
    done = helm("lint", "--strict", CHART, "--values", example, values=MONITORED)
    assert done.returncode == 0, done.stdout


def test_the_default_tag_is_the_binarys_version() -> None:
    assert Release().container["image"] == f"registry.example.com/hallmark:{output(BINARY, '--version').split()[-1]}"


def test_sqlite_has_one_writer_and_a_claim_that_is_kept() -> None:
    release = Release()
    assert (release.deployment["replicas"], release.deployment["strategy"]) == (1, {"type": "Recreate"})
    assert release.one("PersistentVolumeClaim")["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}
    assert release.all("PodDisruptionBudget") == release.all("Secret") == release.all("ServiceMonitor") == []


def test_an_existing_claim_replaces_the_charts() -> None:
    release = Release(persistence={"existingClaim": "mine"})
    assert release.all("PersistentVolumeClaim") == []
    assert {"name": "data", "persistentVolumeClaim": {"claimName": "mine"}} in release.pod["spec"]["volumes"]


def test_postgresql_keeps_every_replica_through_an_upgrade() -> None:
    release = Release(POSTGRESQL)
    assert release.deployment["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
    assert release.all("PersistentVolumeClaim") == []
    assert selects(release.one("PodDisruptionBudget")["spec"]["selector"]["matchLabels"], release.pod)


def test_by_default_no_pod_may_reach_the_private_listener() -> None:
    release = Release()
    policy = release.one("NetworkPolicy")["spec"]
    assert selects(policy["podSelector"]["matchLabels"], release.pod)
    assert (policy["policyTypes"], policy["ingress"]) == (["Ingress"], [{"ports": [{"port": 8080}]}])


def test_only_the_listed_peers_may_reach_the_private_listener() -> None:
    peers = yaml.safe_load(POSTGRESQL.read_text())["networkPolicy"]["privateFrom"]
    assert Release(POSTGRESQL).one("NetworkPolicy")["spec"]["ingress"] == [
        {"ports": [{"port": 8080}]},
        {"ports": [{"port": 8081}], "from": peers},
    ]


def test_a_load_balancer_exposes_only_the_public_listener() -> None:
    release = Release(service={"type": "LoadBalancer"})
    services = [service["spec"] for service in release.all("Service")]
    assert {spec["type"]: [port["targetPort"] for port in spec["ports"]] for spec in services} == {
        "LoadBalancer": ["public"],
        "ClusterIP": ["private"],
    }
    assert all(selects(spec["selector"], release.pod) for spec in services)


def test_the_monitor_scrapes_the_private_service_as_the_job_that_the_alerts_expect() -> None:
    release = Release(name="other", **MONITORED)
    monitor = release.one("ServiceMonitor")["spec"]
    (service,) = (item for item in release.all("Service") if selects(monitor["selector"]["matchLabels"], item))
    assert [point["port"] for point in monitor["endpoints"]] == [port["name"] for port in service["spec"]["ports"]]
    assert service["spec"]["ports"][0]["targetPort"] == "private"
    job = service["metadata"]["labels"][monitor["jobLabel"]]
    assert f'up{{job="{job}"}}' in (ROOT / "deploy/alerts.yml").read_text()


def test_the_policy_and_the_budget_can_be_left_out() -> None:
    release = Release(POSTGRESQL, networkPolicy={"enabled": False}, podDisruptionBudget={"enabled": False})
    assert release.all("NetworkPolicy") == release.all("PodDisruptionBudget") == []


def test_new_settings_replace_the_pods_and_more_replicas_do_not() -> None:
    pod = Release(POSTGRESQL).pod
    assert Release(POSTGRESQL, replicaCount=5).pod == pod
    assert Release(POSTGRESQL, settings={"token_lifetime": 600}).pod != pod


def test_the_grace_period_outlasts_the_longest_stop() -> None:
    assert Release(drainSeconds=300).pod["spec"]["terminationGracePeriodSeconds"] > 300 + 8 + 30


def test_pod_labels_cannot_hide_a_pod_from_the_policy() -> None:
    release = Release(podLabels={"app.kubernetes.io/name": "other", "team": "mobile"})
    assert selects(release.one("NetworkPolicy")["spec"]["podSelector"]["matchLabels"], release.pod)
    assert release.pod["metadata"]["labels"]["team"] == "mobile"


def test_the_longest_release_name_gives_two_valid_services() -> None:
    names = {service["metadata"]["name"] for service in Release(name="a" * 53).all("Service")}
    assert len(names) == 2 and max(map(len, names)) <= 63


def test_the_pods_own_fields_are_passed_on() -> None:
    fields = {
        "imagePullSecrets": [{"name": "registry"}],
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "affinity": {"podAntiAffinity": {}},
        "topologySpreadConstraints": [{"maxSkew": 1}],
    }
    volume, mount = {"name": "ca", "configMap": {"name": "ca"}}, {"name": "ca", "mountPath": "/etc/ca"}
    release = Release(extraVolumes=[volume], extraVolumeMounts=[mount], **fields)
    assert {name: release.pod["spec"][name] for name in fields} == fields
    assert (release.pod["spec"]["volumes"][-1], release.container["volumeMounts"][-1]) == (volume, mount)


@pytest.mark.parametrize("text", ["true", "null", "1.5", "0123"])
def test_a_name_that_looks_like_another_type_stays_text(text: str) -> None:
    release = Release(
        name=text,
        existingSecret=text,
        serviceAccountName=text,
        priorityClassName=text,
        image={"tag": text},
        persistence={"storageClass": text},
        **MONITORED,
    )
    spec = release.pod["spec"]
    assert {item["metadata"]["namespace"] for item in release.objects} == {text}
    assert {item["metadata"]["labels"]["app.kubernetes.io/instance"] for item in [*release.objects, release.pod]} == {
        text
    }
    assert spec["serviceAccountName"] == spec["priorityClassName"] == spec["volumes"][1]["secret"]["secretName"] == text
    assert release.one("PersistentVolumeClaim")["spec"]["storageClassName"] == text
    assert release.container["image"].endswith(f":{text}")

    env = Release(existingSecret=text, postgresql={"existingSecret": text, "urlKey": text}).container["env"]
    sources = [variable["valueFrom"]["secretKeyRef"] for variable in env if "valueFrom" in variable]
    assert {source["name"] for source in sources} == {sources[-1]["key"]} == {text}


@pytest.mark.parametrize("text", ["on", 'a: "b" # c\\', "a\n---\nkind: Secret\n", "{{ .Release.Name }}", " é<&>🙂 "])
def test_free_text_stays_text(text: str) -> None:
    entry = {"note": text}
    release = Release(
        settings={"token_type": text},
        podAnnotations=entry,
        podLabels=entry,
        nodeSelector=entry,
        service={"annotations": entry},
        serviceMonitor={"enabled": True, "labels": entry},
        extraEnv=[{"name": "NOTE", "value": text}],
    )
    found = {
        release.settings["token_type"],
        release.pod["metadata"]["annotations"]["note"],
        release.pod["metadata"]["labels"]["note"],
        release.pod["spec"]["nodeSelector"]["note"],
        release.all("Service")[0]["metadata"]["annotations"]["note"],
        release.one("ServiceMonitor")["metadata"]["labels"]["note"],
        release.container["env"][-1]["value"],
    }
    assert found == {text}
    assert release.all("Secret") == []


REFUSALS = [
    ({"replicaCount": 2}, "SQLite serves one replica"),
    ({"replicas": 2}, "'replicas' not allowed"),
    ({"existingSecret": ""}, "Set existingSecret"),
    ({"existingSecret": "a\nb: c"}, "/existingSecret"),
    ({"image": {"repository": ""}}, "Set image.repository"),
    ({"image": {"tag": 1.10}}, "/image/tag"),
    ({"drainSeconds": 301}, "/drainSeconds"),
    ({"networkPolicy": {"enabled": "false"}}, "/networkPolicy/enabled"),
    ({"networkPolicy": {"privateFrom": [{}]}}, "/networkPolicy/privateFrom/0"),
    ({"networkPolicy": {"privateFrom": [{"podSelector": {"app": "api"}}]}}, "'app' not allowed"),
    ({"settings": {"apps": []}}, "/settings/apps"),
    ({"settings": {"token_lifetme": 60}}, "'token_lifetme' not allowed"),
    ({"settings": {"database": "postgresql://u:password@db/name"}}, "'database' not allowed"),
    ({"settings": {"apple": {"key": "secret"}}}, "/settings/apple/key"),
    ({"settings": {"signing": {"pin": "secret"}}}, "'pin' not allowed"),
    ({"settings": {"webhooks": [{"secret": "secret"}]}}, "/settings/webhooks/0/secret"),
    ({"settings": {"apps": [{"play_integrity": {"decryption_key": "secret"}}]}}, "/play_integrity/decryption_key"),
]


@pytest.mark.parametrize(("values", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refuses(values: Json, message: str) -> None:
    done = helm("template", CHART, "--values", SQLITE, values=values)
    assert done.returncode == 1 and message in done.stderr, done.stderr


@pytest.mark.parametrize("missing", ["url", "apps"])
def test_refuses_to_install_without(missing: str) -> None:
    values = yaml.safe_load(SQLITE.read_text())
    del values["settings"][missing]
    done = helm("template", CHART, values=values)
    assert done.returncode == 1 and f"settings.{missing}" in done.stderr, done.stderr


def test_the_schema_takes_every_setting_that_the_chart_does_not_make() -> None:
    table = (ROOT / "docs/reference/settings.md").read_text().split("\n## ")[0]
    documented = {name for cell in re.findall(r"^\| (`.*?) \|", table, re.M) for name in re.findall(r"\w+", cell)}
    withheld = {"listen", "private_listen", "private_tls", "drain_seconds", "data", "database"}
    withheld |= {"secret_file", "new_secret_file"}
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert set(schema["properties"]["settings"]["properties"]) == documented - withheld
