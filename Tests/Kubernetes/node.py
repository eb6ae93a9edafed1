"""Stands in for a node: it runs the binary under bubblewrap, as a pod's manifest describes."""

import base64
import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from chart import Json
from harness import APPLE, eventually, free_port

BINARY = os.environ["HALLMARK_BINARY"]


def output(*command: object, folder: Path | None = None) -> str:
    variables = {"PATH": os.environ["PATH"]}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=variables, capture_output=True, timeout=60)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode().strip()


def contents(objects: list[Json], kind: str, name: str) -> dict[str, str]:
    (data,) = (item["data"] for item in objects if (item["kind"], item["metadata"]["name"]) == (kind, name))
    return {key: base64.b64decode(text).decode() for key, text in data.items()} if kind == "Secret" else data


class Node:
    """It keeps the claims' volumes and the emulated phones, so that they outlast a pod."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pods: list[Pod] = []
        (folder / "root.pem").write_text(self.emulate("root"))

    def emulate(self, *arguments: str) -> str:
        return output(BINARY, "emulate", *arguments, folder=self.folder)

    def launch(self, manifest: Json, objects: list[Json]) -> "Pod":
        self.pods.append(Pod(self, manifest["spec"], objects))
        return self.pods[-1]

    def start(self, manifest: Json, objects: list[Json]) -> "Pod":
        return self.launch(manifest, objects).wait_until_started()

    def close(self) -> None:
        for pod in self.pods:
            pod.kill()


class Pod:
    def __init__(self, node: Node, spec: Json, objects: list[Json]) -> None:
        self.node, self.spec, self.objects = node, spec, objects
        (self.container,) = spec["containers"]
        self.folder = Path(tempfile.mkdtemp(dir=node.folder))
        self.variables = self.resolve_variables()

        # Each listener moves to a free port on loopback. A port that the manifest gets wrong is then not found.
        self.ports = {}
        for name in ("HALLMARK_LISTEN", "HALLMARK_PRIVATE_LISTEN"):
            host, port = self.variables[name].split(":")
            assert host == "0.0.0.0"
            self.ports[int(port)] = free_port()
            self.variables[name] = f"127.0.0.1:{self.ports[int(port)]}"

        # A phone signs the address that it calls, so that one is added to the settings' own.
        settings = json.loads(contents(objects, "ConfigMap", spec["volumes"][0]["configMap"]["name"])["hallmark.json5"])
        self.url = f"http://127.0.0.1:{self.port('public')}"
        self.variables["HALLMARK_URL"] = f"{settings['url']},{self.url}"

        self.sandbox = self.make_sandbox()
        command = ["/usr/bin/hallmark", *self.container["args"], "--test-root", "/root.pem"]
        with (self.folder / "log").open("w") as log, (self.folder / "info").open("w") as info:
            self.process = subprocess.Popen(
                [*self.sandbox, "--info-fd", str(info.fileno()), *command],
                pass_fds=[info.fileno()],
                stdout=log,
                stderr=log,
            )

    def resolve_variables(self) -> dict[str, str]:
        variables = {}
        for variable in self.container["env"]:
            if "value" in variable:
                variables[variable["name"]] = variable["value"]
                continue
            source = variable["valueFrom"]["secretKeyRef"]
            secret = contents(self.objects, "Secret", source["name"])
            if source["key"] in secret or not source.get("optional"):
                variables[variable["name"]] = secret[source["key"]]
        return variables

    def make_volume(self, name: str) -> Path:
        (volume,) = (volume for volume in self.spec["volumes"] if volume["name"] == name)
        folder, files = self.folder / name, {}
        if "persistentVolumeClaim" in volume:
            folder = self.node.folder / volume["persistentVolumeClaim"]["claimName"]
        elif "configMap" in volume:
            files = contents(self.objects, "ConfigMap", volume["configMap"]["name"])
        elif "secret" in volume:
            files = contents(self.objects, "Secret", volume["secret"]["secretName"])
        folder.mkdir(exist_ok=True)
        for key, text in files.items():
            (folder / key).write_text(text)
        return folder

    def make_sandbox(self) -> list[str]:
        user = self.spec["securityContext"]
        words = [
            "bwrap",
            "--die-with-parent",
            "--unshare-user",
            "--uid",
            user["runAsUser"],
            "--gid",
            user["runAsGroup"],
        ]
        words += ["--proc", "/proc", "--dev", "/dev", "--chdir", "/", "--clearenv", "--setenv", "PATH", "/usr/bin"]
        words += ["--ro-bind", BINARY, "/usr/bin/hallmark", "--ro-bind", self.node.folder / "root.pem", "/root.pem"]
        for library in re.findall(r"(/\S+) \(0x", output("ldd", BINARY)):
            words += ["--ro-bind", library, library]
        # The image links the default data folder to a volume, which a runtime may make writable unasked.
        words += ["--tmpfs", "/var/lib/hallmark", "--symlink", "/var/lib/hallmark", "/hallmark-data"]
        for mount in self.container["volumeMounts"]:
            bind = "--ro-bind" if mount.get("readOnly") else "--bind"
            words += [bind, self.make_volume(mount["name"]), mount["mountPath"]]
        if self.container["securityContext"]["readOnlyRootFilesystem"]:
            words += ["--remount-ro", "/"]
        for name, value in self.variables.items():
            words += ["--setenv", name, value]
        return list(map(str, words))

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def port(self, name: str) -> int:
        (number,) = (port["containerPort"] for port in self.container["ports"] if port["name"] == name)
        return self.ports[number]

    def get(self, port: str, path: str, timeout: int = 10) -> int | None:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port(port), timeout=timeout)) as connection:
            try:
                connection.request("GET", path)
                return connection.getresponse().status
            except OSError:
                return None

    def probe(self, name: str) -> int | None:
        probe = self.container[f"{name}Probe"]
        return self.get(probe["httpGet"]["port"], probe["httpGet"]["path"], probe["timeoutSeconds"])

    def wait_until_started(self) -> "Pod":
        eventually(lambda: self.process.poll() is not None or self.probe("startup") == 200, True, 60)
        assert self.process.poll() is None, self.log
        return self

    def run(self, *command: str) -> str:
        """As `kubectl exec` would."""
        return output(*self.sandbox, *command)

    def phone(self, command: str) -> Json:
        """The grant that the node's phone gets from this pod."""
        return json.loads(self.node.emulate(command, "--app", APPLE, "--url", self.url))

    def terminate(self) -> None:
        # bubblewrap does not pass signals on.
        os.kill(json.loads((self.folder / "info").read_text())["child-pid"], signal.SIGTERM)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
