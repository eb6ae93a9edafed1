"""The real binary: a service, its emulated phones, and the demo."""

import json
import os
import re
import secrets
import subprocess
import threading
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

BINARY = os.environ.get("HALLMARK_BINARY") or str(Path(__file__).parents[2] / ".build/debug/hallmark")
APP = "ABCDE12345.com.example.app"
ANDROID_APP = "android:com.example.app"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("HALLMARK_")}
ENVIRONMENT["no_proxy"] = "127.0.0.1"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Program:
    """A running command, once it has printed something that matches `ready`."""

    def __init__(self, arguments: list[str], ready: str, folder: Path, **variables: str) -> None:
        self.process = subprocess.Popen(
            [BINARY, *arguments],
            cwd=folder,
            env=ENVIRONMENT | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        watchdog = threading.Timer(180, self.process.kill)
        watchdog.start()
        output = ""
        try:
            while not (match := re.search(ready, output)):
                line = self.process.stdout.readline()
                assert line, f"It ended before it was ready: {output}"
                output += line
        finally:
            watchdog.cancel()
        self.match = match
        # A full pipe would block it.
        threading.Thread(target=self.process.stdout.read, daemon=True).start()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(timeout=30)


class Service:
    """It has the guards `api` and `pay`, and keeps its ports and data when it is started again."""

    def __init__(self, folder: Path, test_root: bool = True, android: bool = False) -> None:
        self.folder = folder
        self.trust = ["--test-root", "root.pem"] if test_root else []
        self.key = secrets.token_hex(24) + "+/="
        self.public = self.private = "127.0.0.1:0"
        (folder / "root.pem").write_text(self.emulate("root"))
        self.apps: list[Any] = [APP]
        if android:
            self.apps.append({"id": ANDROID_APP, "signers": [self.emulate("signer")]})
        self.start()

    def start(self) -> None:
        self.program = Program(
            ["serve", "--listen", self.public, "--private-listen", self.private, *self.trust],
            r'\{.*"event":"started".*',
            self.folder,
            HALLMARK_APPS=json.dumps(self.apps),
            HALLMARK_ADMIN_KEY=self.key,
            HALLMARK_GUARDS="{ api: { level: 'token' }, pay: { level: 'proof', body: 'forwarded' } }",
        )
        started = json.loads(self.program.match[0])
        self.public, self.private = started["listen"], started["private_listen"]

    def stop(self) -> None:
        self.program.stop()

    def restart(self) -> None:
        """Stopping writes its counts, so the overview is then exact."""
        self.stop()
        self.start()

    @property
    def console(self) -> str:
        return f"http://{self.private}/console"

    @property
    def link(self) -> str:
        return f"{self.console}#key={self.key}"

    def emulate(self, *arguments: str) -> str:
        done = subprocess.run(
            [BINARY, "emulate", *arguments], cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True
        )
        assert done.stdout, done.stderr
        return done.stdout.strip()

    def phone(self, name: str, command: str, *options: str, app: str = APP) -> str:
        return self.emulate(command, *options, "--phone", name, "--app", app, "--url", f"http://{self.public}")

    def enrol(self, name: str, *options: str) -> str:
        return json.loads(self.phone(name, "enrol", *options))["instance_id"]

    def send(self, method: str, url: str, body: str | dict | None, headers: dict[str, str]) -> tuple[int, bytes]:
        data = json.dumps(body) if isinstance(body, dict) else body
        request = urllib.request.Request(url, data and data.encode(), headers, method=method)
        try:
            with DIRECT.open(request, timeout=30) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def admin(self, method: str, path: str, body: str | dict | None = None) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self.key}"}
        status, reply = self.send(method, f"http://{self.private}/v1/admin/{path}", body, headers)
        assert status == 200, reply
        return json.loads(reply)

    def link_as(self, role: str) -> str:
        """Signs in with a new key, which is named for its role."""
        return f"{self.console}#key={self.admin('POST', 'keys', {'name': role, 'role': role})['secret']}"

    def status(self, instance: str) -> str:
        return self.admin("GET", f"instances/{instance}")["status"]

    def policy(self) -> dict[str, Any]:
        return self.admin("GET", "policy/versions/current")

    def check(self, headers: dict[str, str], times: int = 1) -> None:
        """Asks the guard `api`, as a proxy would."""
        forwarded = {"X-Forwarded-Method": "GET", "X-Forwarded-Host": "api.example.com", "X-Forwarded-Uri": "/"}
        for _ in range(times):
            self.send("GET", f"http://{self.private}/v1/check/api", None, forwarded | headers)

    def tie(self, phone: str, account: str) -> None:
        url = "https://api.example.com/"
        headers = dict(line.split(": ") for line in self.phone(phone, "headers", url, "--level", "proof").splitlines())
        request = {
            "method": "GET",
            "url": url,
            "body_sha256": "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=",
            "token": headers["Hallmark-Token"],
            "proof": headers["Hallmark-Proof"],
            "account": account,
        }
        key = {"Authorization": f"Bearer {self.key}"}
        status, reply = self.send("POST", f"http://{self.private}/v1/verify/pay", request, key)
        assert status == 200, reply

    def report(self, event: dict[str, str], **device: str) -> None:
        device = {"model": "iPhone17,1", "os": "iOS", "os_version": "26.1", "app_version": "1.0"} | device
        body = {"bundle_id": APP.split(".", 1)[1], "device": device, "events": [event]}
        status, reply = self.send("POST", f"http://{self.public}/v1/reports", body, {})
        assert status == 202, reply
