"""The chart, as Helm renders it with no cluster."""

import json
import os
import subprocess
from typing import Any

import yaml
from harness import ROOT

CHART = ROOT / "deploy/helm/hallmark"
SQLITE, POSTGRESQL = CHART / "ci/sqlite-values.yaml", CHART / "ci/postgresql-values.yaml"

Json = dict[str, Any]


def helm(*arguments: object, values: Json) -> subprocess.CompletedProcess[str]:
    command = ["helm", *map(str, arguments), "--values", "-"]
    variables = {"PATH": os.environ["PATH"], "KUBECONFIG": os.devnull}
    text = yaml.safe_dump(values, default_style='"')
    return subprocess.run(command, input=text, env=variables, capture_output=True, text=True, timeout=60)


class Release:
    def __init__(self, example: object = SQLITE, name: str = "hallmark", **values: object) -> None:
        done = helm("template", name, CHART, "--namespace", name, "--values", example, values=values)
        assert done.returncode == 0, done.stderr
        self.objects = list(yaml.safe_load_all(done.stdout))
        self.deployment = self.one("Deployment")["spec"]
        self.pod = self.deployment["template"]
        self.container = self.pod["spec"]["containers"][0]

    def all(self, kind: str) -> list[Json]:
        return [item for item in self.objects if item["kind"] == kind]

    def one(self, kind: str) -> Json:
        (item,) = self.all(kind)
        return item

    @property
    def settings(self) -> Json:
        return json.loads(self.one("ConfigMap")["data"]["hallmark.json5"])


def selects(labels: dict[str, str], item: Json) -> bool:
    return bool(labels) and labels.items() <= item["metadata"]["labels"].items()
