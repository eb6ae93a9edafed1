"""The real service, and each library's example behind relays that record its calls."""

import http.client
import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[2]
LANGUAGES = ["python", "node", "go"]
APPLE, ANDROID, OTHER = "ABCDE12345.com.example.app", "android:com.example.app", "ABCDE12345.com.example.other"
HOST = "api.example.com"

# The system gives none of these to a client or to a listener on port 0, so each stays free until its server starts.
_ports = iter(range(20_000 + os.getpid() % 10_000, 32_000))


def free_port():
    return next(port for port in _ports if not is_listening(port))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(read, expected, seconds):
    deadline = time.monotonic() + seconds
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert found == expected


class Service:
    def __init__(self, folder):
        self.folder = folder
        self.port, self.private_port = free_port(), free_port()
        self.variables = {
            "PATH": os.environ["PATH"],
            "HALLMARK_CONFIG": "settings.json",
            "HALLMARK_ADMIN_KEY": "a" * 32,
        }
        (folder / "root.pem").write_text(self.run("emulate", "root"))
        settings = {
            "listen": f"127.0.0.1:{self.port}",
            "private_listen": f"127.0.0.1:{self.private_port}",
            "apps": [
                {"id": APPLE, "environments": ["production", "development"]},
                {"id": ANDROID, "signers": [self.run("emulate", "signer")]},
                OTHER,
            ],
            "guards": {
                "token": {"level": "token", "accept": ["debug"]},
                "proof": {"level": "proof", "body": "forwarded"},
                "assertion": {"level": "assertion", "body": "forwarded"},
            },
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            command = [os.environ["HALLMARK_BINARY"], "serve", "--test-root", "root.pem"]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.variables, stderr=log)
        eventually(lambda: is_listening(self.private_port), True, 30)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments, stdin=b""):
        command = [os.environ["HALLMARK_BINARY"], *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables, input=stdin, capture_output=True, timeout=60
        )
        assert done.returncode == 0, done
        return done.stdout.decode().strip()

    def apply(self, guards):
        self.run("policy", "apply", "-", stdin=json.dumps({"guards": guards}).encode())


class Phone:
    def __init__(self, service, app=APPLE, *options):
        self.service = service
        self.name = f"--phone={os.urandom(8).hex()}"
        url = f"http://127.0.0.1:{service.port}"
        grant = json.loads(service.run("emulate", "enrol", self.name, "--app", app, "--url", url, *options))
        self.id, self.token = grant["instance_id"], grant["token"]

    def headers(self, level, body=b"", target=None):
        (self.service.folder / "body").write_bytes(body)
        url = f"https://{HOST}{target or '/' + level}"
        options = ["--level", level, "--method", "POST", "--body-file", "body", "--with-token", "--token", self.token]
        printed = self.service.run("emulate", "headers", url, self.name, *options)
        return dict(line.split(": ") for line in printed.splitlines())


class Relay(ThreadingHTTPServer):
    """Records each call as its path and the port that it came from. If the service is down, it hangs up."""

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.upstream_port = upstream_port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.delay = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests stop the service on purpose."""


class RelayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.calls.append((self.path.partition("?")[0], self.client_address[1]))
        time.sleep(self.server.delay)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream_port, timeout=60)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

    do_POST = do_GET


class Backend:
    def __init__(self, language, service):
        self.port = free_port()
        self.public, self.private = Relay(service.port), Relay(service.private_port)
        self.log = service.folder / f"{language}.log"
        self.key = service.run("keys", "create", language)
        variables = {
            "PORT": str(self.port),
            "HALLMARK_URL": self.public.url,
            "HALLMARK_PRIVATE_URL": self.private.url,
            "HALLMARK_KEY": self.key,
            "HALLMARK_AUDIENCE": f"test:{APPLE},test:{ANDROID}",
        }
        with self.log.open("wb") as log:
            command = [ROOT / "backends" / language / "example" / "run"]
            self.process = subprocess.Popen(
                command, env=os.environ | variables, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until_ready(self):
        eventually(lambda: is_listening(self.port) or self.process.poll() is not None, True, 600)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()

    def calls_to(self, path):
        return [port for called, port in self.public.calls + self.private.calls if called.startswith(path)]

    def send(self, target, headers, body=b"", source="127.0.0.1"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30, source_address=(source, 0))
        with closing(connection):
            connection.request("POST", target, body, {"Host": HOST} | headers)
            reply = connection.getresponse()
            return reply, json.loads(reply.read())

    def outcome(self, target, headers, body=b"", source="127.0.0.1"):
        """The instance ID if the request was valid, or else what happened to it."""
        reply, content = self.send(target, headers, body, source)
        if reply.status != 200:
            return f"{reply.status} {reply.headers['Hallmark-Error']} {reply.headers['Hallmark-Action']}"
        assert content["body_bytes"] == len(body)
        return content["instance_id"] or f"observed {content['observed']}"
