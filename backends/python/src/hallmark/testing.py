"""Tests guarded routes: with the real service and emulated phones, or with a stub that needs no binary."""

import dataclasses
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from . import Hallmark, Refusal, Request, Verdict
from ._checker import Checker, Steps
from ._client import Checks

__all__ = ["Phone", "Service", "stub"]

Level = Literal["token", "proof", "assertion"]

_TIMEOUT = 30


class Service:
    """Starts `hallmark serve` for the apps of `hallmark`, and points `hallmark` at it until it is closed.

    `guards` gives each guard's level. The binary is `HALLMARK_BINARY`, or `hallmark` on the path.
    """

    def __init__(self, hallmark: Hallmark, guards: Mapping[str, Level] | None = None) -> None:
        binary = shutil.which(os.environ.get("HALLMARK_BINARY", "hallmark"))
        if binary is None:
            raise RuntimeError("The hallmark command was not found. Put it on the path, or set HALLMARK_BINARY.")
        self._binary = os.path.abspath(binary)
        self._hallmark = hallmark
        self._key = secrets.token_hex(32)
        # The developer's own HALLMARK_ variables may name a real deployment.
        self._variables = {name: value for name, value in os.environ.items() if not name.startswith("HALLMARK_")}
        self._variables |= {"HALLMARK_CONFIG": "settings.json", "HALLMARK_ADMIN_KEY": self._key, "no_proxy": "*"}
        with ExitStack() as cleanup:
            self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            self._write_settings(guards or {})
            self._start(cleanup)
            self._connect(cleanup)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def iphone(self, account: str | None = None) -> "Phone":
        """Enrols a new iPhone with the first Apple app."""
        return Phone(self, self._first_app(is_android=False), account)

    def android(self, account: str | None = None) -> "Phone":
        """Enrols a new Android phone with the first Android app."""
        return Phone(self, self._first_app(is_android=True), account)

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """Runs a `hallmark` command against this service, and returns its output."""
        command = [self._binary, *arguments]
        done = subprocess.run(
            command, input=stdin, capture_output=True, cwd=self._folder, env=self._variables, timeout=_TIMEOUT
        )
        if done.returncode != 0:
            raise RuntimeError(f"hallmark {' '.join(arguments[:2])} failed: {(done.stderr + done.stdout).decode()}")
        return done.stdout.decode().strip()

    def apply_policy(self, policy: str) -> None:
        """Replaces the policy, such as with `{ guards: { pay: { mode: "observe" } } }`."""
        self.run("policy", "apply", "-", stdin=policy.encode())
        self._hallmark.refresh()

    def _first_app(self, is_android: bool) -> str:
        for app in self._hallmark._settings.apps:
            if app.startswith("android:") == is_android:
                return app
        raise ValueError(f"apps has no {'Android' if is_android else 'Apple'} app.")

    def _write_settings(self, guards: Mapping[str, Level]) -> None:
        (self._folder / "root.pem").write_text(self.run("emulate", "root"))
        signers = [self.run("emulate", "signer")]
        apps = self._hallmark._settings.apps
        settings = {
            "listen": "127.0.0.1:0",
            "private_listen": "127.0.0.1:0",
            "requests_per_address": 0,
            "requests_per_instance": 0,
            "apps": [{"id": app, "signers": signers} if app.startswith("android:") else app for app in apps],
            "guards": {name: {"level": level, "body": "forwarded"} for name, level in guards.items()},
        }
        (self._folder / "settings.json").write_text(json.dumps(settings))

    def _start(self, cleanup: ExitStack) -> None:
        log = self._folder / "log"
        with log.open("wb") as file:
            command = [self._binary, "serve", "--test-root", "root.pem"]
            process = subprocess.Popen(command, stdout=file, stderr=file, cwd=self._folder, env=self._variables)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        deadline = time.monotonic() + _TIMEOUT
        while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"event":"started"' in line]):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"hallmark serve did not start: {log.read_text()}")
            time.sleep(0.01)
        started = json.loads(lines[0])
        self.url: str = started["url"]
        self.private_url = self._variables["HALLMARK_ADMIN_URL"] = f"http://{started['private_listen']}"

    def _connect(self, cleanup: ExitStack) -> None:
        settings = dataclasses.replace(self._hallmark._settings, url=self.url, test_root=True)
        # A backend with only the public URL sees no revocations, and its tests should show that.
        if settings.private_url:
            settings = dataclasses.replace(settings, private_url=self.private_url, key=self._key)
        cleanup.enter_context(_replacing_checker(self._hallmark, Checker(settings, time.time)))


class Phone:
    """An emulated phone that has enrolled, and holds a token."""

    def __init__(self, service: Service, app: str, account: str | None) -> None:
        self._service = service
        self._name = f"--phone={secrets.token_hex(8)}"
        options = [] if account is None else [f"--account={account}"]
        grant = json.loads(service.run("emulate", "enrol", self._name, "--app", app, "--url", service.url, *options))
        self.instance_id: str = grant["instance_id"]
        self.token: str = grant["token"]

    def headers(self, method: str, url: str, body: bytes = b"", level: Level = "token") -> dict[str, str]:
        """The headers that the SDK would send with this request. `url` must have the host that the backend will see."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(body)
            file.flush()
            options = ["--method", method, "--level", level, "--body-file", file.name, "--token", self.token]
            printed = self._service.run("emulate", "headers", url, self._name, "--with-token", *options)
        return dict(line.split(": ", 1) for line in printed.splitlines())

    def revoke(self) -> None:
        """Revokes the phone, which goes on sending its last token."""
        self._service.run("instances", "revoke", self.instance_id)
        self._service._hallmark.refresh()

    def expire_token(self) -> None:
        """Replaces the phone's token with one that has expired."""
        self.token = self._service.run("emulate", "expire", self.token, "--test-root", "root.pem")


@contextmanager
def stub(hallmark: Hallmark, result: Verdict | Refusal | None = None) -> Iterator[None]:
    """Makes every guard of `hallmark` give this result. By default, every request passes."""
    passing = Verdict("0" * 32, hallmark._settings.apps[0], "production")
    with _replacing_checker(hallmark, _Stub(result or passing)):
        yield


@dataclasses.dataclass
class _Stub:
    result: Verdict | Refusal

    def steps(self, name: str, request: Request) -> Steps:
        yield from ()
        if isinstance(self.result, Refusal):
            raise self.result
        return self.result

    def refresh(self) -> None:
        """A stub has nothing to load."""

    def close(self) -> None:
        """A stub has no threads."""


@contextmanager
def _replacing_checker(hallmark: Hallmark, checker: Checks) -> Iterator[None]:
    original, hallmark._checker = hallmark._checker, checker
    try:
        yield
    finally:
        hallmark._checker = original
        checker.close()
