"""The real service with its integrations on, a real Prometheus that scrapes it, and traffic for every panel."""

import base64
import http.client
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness import ANDROID, HOST, Phone, Service, eventually, free_port, is_listening

CONNECTIONS = 16


def send(port: int, method: str, path: str, body: str = "", headers: dict[str, str] | None = None) -> tuple[int, bytes]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path, body, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read()


def launch(command: list[str], folder: Path, cleanup: ExitStack) -> None:
    log = cleanup.enter_context((folder / "others.log").open("a"))
    process = subprocess.Popen(command, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=log, stderr=log)
    cleanup.callback(process.wait)
    cleanup.callback(process.kill)


class WebhookReceiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(204)
        self.end_headers()


class BusyService(Service):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        super().__init__(folder)

    def start(self) -> None:
        self.apple_port = apple = free_port()
        command = [os.environ["HALLMARK_BINARY"], "emulate", "apple", "--listen", f"127.0.0.1:{apple}"]
        launch(command, self.folder, self.cleanup)
        receiver = self.cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), WebhookReceiver))
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        self.cleanup.callback(receiver.shutdown)
        (self.folder / "status.json").write_text('{"entries": {"c35747a084470c31": {"status": "REVOKED"}}}')

        file = self.folder / "settings.json"
        key, secret = self.run("emulate", "apple-key"), f"whsec_{base64.b64encode(os.urandom(32)).decode()}"
        settings = {
            "apple": {"team_id": "STANDINTM1", "key_id": "STANDINKEY", "key": key, "url": f"http://127.0.0.1:{apple}"},
            "android": {"status_list": "status.json"},
            "webhooks": [{"url": f"http://127.0.0.1:{receiver.server_port}", "secret": secret}],
            "guards": {"api": {"level": "token"}, "trial": {"level": "token"}},
            "max_connections": CONNECTIONS,
        }
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))
        eventually(lambda: is_listening(apple), True, 30)
        super().start()
        self.cleanup.callback(self.stop)
        self.apply({"trial": {"mode": "observe"}})

    def make_traffic(self) -> None:
        key = {"Authorization": f"Bearer {self.variables['HALLMARK_ADMIN_KEY']}"}
        request = {"X-Forwarded-Method": "GET", "X-Forwarded-Host": HOST, "X-Forwarded-Uri": "/"}
        for phone in (Phone(self), Phone(self, ANDROID)):
            self.run("emulate", "renew", phone.name)
            for guard in ("api", "trial"):
                for evidence in ({"Hallmark-Token": phone.token}, {"Hallmark-Unavailable": "unsupported"}):
                    send(self.private_port, "GET", f"/v1/check/{guard}", headers=request | evidence)
        guarded = {"method": "GET", "url": f"https://{HOST}/", "token": phone.token}
        assert send(self.private_port, "POST", "/v1/verify/api", json.dumps(guarded), key)[0] == 200
        for path in ("/healthz", "/servingz", "/readyz"):
            assert send(self.private_port, "GET", path)[0] == 200

        # A revocation sends a webhook.
        self.run("instances", "revoke", phone.id, "--reason", "test")

        device = {"model": "iPhone17,1", "os": "iOS", "os_version": "26.1", "app_version": "1.0"}
        for event in ({"outcome": "failed", "code": "unsupported"}, {"outcome": "succeeded"}):
            report = {"bundle_id": "com.example.app", "device": device, "events": [{"stage": "attest"} | event]}
            assert send(self.port, "POST", "/v1/reports", json.dumps(report))[0] == 202

        # The stand-in for Apple refuses a token that it did not make.
        forged = json.dumps({"device_token": base64.b64encode(os.urandom(64)).decode()})
        assert b"device_token_invalid" in send(self.private_port, "POST", "/v1/device-check/validate", forged, key)[1]

        with ExitStack() as idle:
            for _ in range(CONNECTIONS + 4):
                idle.enter_context(socket.create_connection(("127.0.0.1", self.port)))
                time.sleep(0.005)

    def fail_a_request(self) -> None:
        """Once Apple is unavailable, DeviceCheck's routes answer 503."""
        send(self.apple_port, "POST", "/fail/unavailable")
        key = {"Authorization": f"Bearer {self.variables['HALLMARK_ADMIN_KEY']}"}
        token = json.dumps({"device_token": self.run("emulate", "device-token")})
        assert send(self.private_port, "POST", "/v1/device-check/validate", token, key)[0] == 503


class Prometheus:
    """It scrapes the service twice: as the Prometheus Operator would, and as a job that has no namespace."""

    def __init__(self, service: Service, cleanup: ExitStack) -> None:
        self.port, self.target = free_port(), f"127.0.0.1:{service.private_port}"
        jobs = [
            {"job_name": job, "static_configs": [{"targets": [self.target], "labels": labels}]}
            for job, labels in [("hallmark", {"namespace": "production"}), ("plain", {})]
        ]
        settings = {"global": {"scrape_interval": "500ms"}, "scrape_configs": jobs}
        (service.folder / "prometheus.yml").write_text(json.dumps(settings))
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=prometheus"]
        launch([*command, f"--web.listen-address=127.0.0.1:{self.port}"], service.folder, cleanup)
        eventually(lambda: is_listening(self.port) and send(self.port, "GET", "/-/ready")[0], 200, 60)

    def get(self, path: str, parameters: dict[str, object]) -> list[Any]:
        status, reply = send(self.port, "GET", f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, reply
        data = json.loads(reply)["data"]
        return data["result"] if path == "query" else data

    def query(self, expression: str) -> list[Any]:
        return self.get("query", {"query": expression})

    def label_values(self, selector: str, label: str) -> set[str]:
        return {series[label] for series in self.get("series", {"match[]": selector}) if label in series}

    def wait_for_scrape(self, selector: str = "hallmark_policy_version") -> None:
        """Waits until both jobs have a sample that is newer than this call."""
        newer = f"count by (job) (timestamp({selector}) > {time.time()})"
        eventually(lambda: len(self.query(newer)), 2, 60)
