"""Unpacks an image, and runs it under bubblewrap as a container engine would."""

import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ARCHIVE = Path(os.environ["IMAGE_ARCHIVE"])
APP = "ABCDE12345.com.example.app"
USER = 65532
IS_ROOT = os.geteuid() == 0
BUNDLE = "ssl/certs/ca-certificates.crt"
TEST_ROOT = ("--test-root", "/etc/hallmark/root.pem")

needs_root = pytest.mark.skipif(not IS_ROOT, reason="This needs root.")


def run(*command: str | Path, **options: object) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition: Callable[[], object], explain: Callable[[], str]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


def example(containing: str) -> str:
    """The one example in the manual's page that holds this text."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/guides/deploy.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if containing in block]
    return block


def without_docker(script: str) -> str:
    return re.sub(r"(?m)^docker .*\n", "", script)


class Image:
    def __init__(self, archive: Path, folder: Path) -> None:
        layout = folder / "layout"
        layout.mkdir()
        run("tar", "--extract", "--file", archive, "--directory", layout)
        (manifest,) = json.loads((layout / "index.json").read_text())["manifests"]
        self.tag = manifest["annotations"]["org.opencontainers.image.ref.name"]
        self.config = json.loads(run("skopeo", "inspect", "--config", f"oci:{layout}"))["config"]
        self.root = folder / "root"
        rootless = [] if IS_ROOT else ["--rootless"]
        run("umoci", "raw", "unpack", *rootless, "--image", f"{layout}:{self.tag}", self.root)
        self.variables = dict(entry.split("=", 1) for entry in self.config["Env"])


class Container:
    """Each command gets the same volume and variables. `folder` is mounted, read-only, at /etc/hallmark."""

    def __init__(self, image: Image, folder: Path) -> None:
        self.image, self.folder = image, folder
        self.volume = folder / "volume"
        # An engine gives a new volume the owner and the mode of the image's folder.
        run("cp", "--archive", image.root / "var/lib/hallmark", self.volume)
        self.port, self.private_port = free_port(), free_port()
        self.variables = image.variables | {
            "HALLMARK_LISTEN": f"127.0.0.1:{self.port}",
            "HALLMARK_PRIVATE_LISTEN": f"127.0.0.1:{self.private_port}",
            "HALLMARK_DRAIN_SECONDS": "0",
        }
        # An engine adds files to /etc, which bubblewrap cannot do in a read-only root. So /etc is a copy.
        self.etc = folder / "etc"
        run("cp", "--archive", image.root / "etc", self.etc)
        (self.etc / "hallmark").mkdir()
        (self.etc / "hosts").write_text("127.0.0.1 localhost postgres\n")
        self.process: subprocess.Popen | None = None
        self.log = folder / "log"
        (folder / "root.pem").write_text(self.emulate("root"))

    def command(self, *arguments: str, options: tuple[str, ...] = ()) -> list[str | Path]:
        user, group = self.image.config["User"].split(":")
        # Without this, the container's user would have root's access to files.
        unprivileged = ["/usr/bin/setpriv", "--reuid", user, "--regid", group, "--clear-groups"] if IS_ROOT else []
        return [
            *unprivileged,
            *("bwrap", "--unshare-user", "--uid", user, "--gid", group, "--unshare-pid", "--as-pid-1"),
            *("--die-with-parent", "--ro-bind", self.image.root, "/", "--proc", "/proc", "--dev", "/dev"),
            *("--ro-bind", self.etc, "/etc", "--ro-bind", self.folder, "/etc/hallmark"),
            *("--bind", self.volume, "/var/lib/hallmark", "--chdir", self.image.config["WorkingDir"], "--clearenv"),
            *(word for pair in self.variables.items() for word in ("--setenv", *pair)),
            *options,
            *arguments,
        ]

    def hallmark(self, *arguments: str) -> str:
        return run(*self.command(*self.image.config["Entrypoint"], *arguments))

    def attempt(self, *command: str) -> subprocess.CompletedProcess:
        return subprocess.run(self.command(*command), capture_output=True, text=True, timeout=60)

    def emulate(self, *arguments: str) -> str:
        return self.hallmark("emulate", *arguments, "--state", "/var/lib/hallmark/phones")

    def grant(self, action: str, app: str = APP) -> str:
        """Enrols or renews the app's phone, and returns its instance ID."""
        url, phone = f"http://127.0.0.1:{self.port}", "android" if app.startswith("android:") else "apple"
        return json.loads(self.emulate(action, "--app", app, "--url", url, "--phone", phone))["instance_id"]

    def start(self) -> None:
        arguments = [*self.image.config["Entrypoint"], *self.image.config["Cmd"], *TEST_ROOT]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command(*arguments), stdout=log, stderr=log)
        wait_for(lambda: '"started"' in self.log.read_text() or self.process.poll() is not None, self.log.read_text)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self) -> int:
        """Sends SIGTERM to the container's first process, and returns its exit status."""
        process, self.process = self.process, None
        if process.poll() is None:
            os.kill(int(run("pgrep", "--parent", str(process.pid))), signal.SIGTERM)
        return process.wait(timeout=60)

    def get(self, path: str) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.private_port}{path}", timeout=10) as reply:
            return reply.read().decode()
