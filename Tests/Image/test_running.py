"""The service in the image, and what a root with so few files could break."""

import json
import re
import shutil
import socket
import socketserver
import sqlite3
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from conftest import Postgres
from containers import APP, BUNDLE, ROOT, TEST_ROOT, Container, example, needs_root, run, wait_for

ANDROID = "android:com.example.app"
SETTINGS = {"HALLMARK_APPS": APP, "HALLMARK_ADMIN_KEY": "a" * 32}


@contextmanager
def serving(server: socketserver.BaseServer) -> Iterator[None]:
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def add_android(container: Container) -> None:
    android = {"id": ANDROID, "signers": [container.hallmark("emulate", "signer").strip()]}
    container.variables["HALLMARK_APPS"] = json.dumps([APP, android])


def test_phones_enrol_and_outlast_the_container(container: Container) -> None:
    add_android(container)
    container.start()
    instances = [container.grant("enrol", app) for app in (APP, ANDROID)]
    assert "<title>" in container.get("/console")
    assert container.stop() == 0
    assert {"hallmark.sqlite", "master-secret"} <= {path.name for path in container.volume.iterdir()}

    container.start()
    assert [container.grant("renew", app) for app in (APP, ANDROID)] == instances


def test_the_manuals_settings_start_it(container: Container) -> None:
    container.variables |= dict(re.findall(r"--env (\w+)=(\S+)", example("docker run")))
    container.start()
    assert "opens with the master secret" in container.hallmark("doctor", *TEST_ROOT)
    wait_for(lambda: "HALLMARK_ADMIN_KEY=" in container.log.read_text(), container.log.read_text)
    container.variables["HALLMARK_ADMIN_KEY"] = re.search(r"HALLMARK_ADMIN_KEY=(\S+)", container.log.read_text())[1]
    assert "admin" in container.hallmark("keys", "list")


def test_a_settings_file_can_move_the_data(container: Container) -> None:
    (container.folder / "settings.json").write_text(json.dumps({"apps": [APP], "data": "/var/lib/hallmark/other"}))
    container.variables["HALLMARK_CONFIG"] = "/etc/hallmark/settings.json"
    container.start()
    assert (container.volume / "other/hallmark.sqlite").is_file()


def test_the_demo_needs_only_tmp(container: Container) -> None:
    assert "Read-only file system" in container.attempt("hallmark", "demo").stderr
    run(*container.command("hallmark", "demo", options=("--tmpfs", "/tmp")))


def test_an_upgrade_can_sort_more_than_fits_in_memory(container: Container) -> None:
    """The migration indexes the audit trail. At 30 MB, SQLite sorts it in a temporary file."""
    database = container.volume / "hallmark.sqlite"
    shutil.copyfile(ROOT / "Tests/Fixtures/sqlite-3.db", database)
    with closing(sqlite3.connect(database)) as connection, connection:
        rows = [(f"{number:01000}",) for number in range(30_000)]
        connection.executemany("INSERT INTO audit_trail (made_at, actor, action, subject) VALUES (0, '', '', ?)", rows)
    # The fixture was made with this root and this secret.
    shutil.copy(ROOT / "Tests/Fixtures/emulator-1/authority.json", container.volume / "phones")
    run("chown", "--recursive", "--reference", container.volume, container.volume)
    (container.folder / "root.pem").write_text(container.emulate("root"))
    container.variables |= SETTINGS | {"HALLMARK_SECRET": "a master secret of at least 32 characters"}

    container.start()
    assert container.grant("enrol") == container.grant("renew")


def test_it_serves_tls_and_its_commands_use_the_bundle(container: Container, identity: tuple[Path, Path]) -> None:
    for file in identity:
        (container.folder / file.name).write_text(file.read_text())
    container.variables |= SETTINGS | {
        "HALLMARK_TLS_CERTIFICATE": "/etc/hallmark/certificate.pem",
        "HALLMARK_TLS_KEY": "/etc/hallmark/key.pem",
        "HALLMARK_PRIVATE_TLS": "true",
        "HALLMARK_ADMIN_URL": f"https://localhost:{container.private_port}",
    }
    container.start()
    assert "certificate" in container.attempt("hallmark", "keys", "create", "first").stderr
    (container.etc / BUNDLE).write_text(identity[0].read_text())
    container.hallmark("keys", "create", "second")
    assert "second" in container.hallmark("keys", "list")


class StatusList(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps({"entries": {"1234": {"status": "REVOKED", "reason": "KEY_COMPROMISE"}}}).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_its_downloads_use_the_bundle(container: Container, identity: tuple[Path, Path], is_trusted: bool) -> None:
    server = HTTPServer(("127.0.0.1", 0), StatusList)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*identity)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    add_android(container)
    container.variables["HALLMARK_ANDROID"] = json.dumps({"status_list": f"https://localhost:{server.server_port}/"})
    if is_trusted:
        (container.etc / BUNDLE).write_text(identity[0].read_text())
    with serving(server):
        container.start()
        if is_trusted:
            wait_for(lambda: "hallmark_status_list_entries 1" in container.get("/metrics"), container.log.read_text)
        else:
            wait_for(lambda: re.search('"fault".*certificate', container.log.read_text()), container.log.read_text)


class Resolver(socketserver.BaseRequestHandler):
    """Gives 127.0.0.1 for hallmark.test, and no address for any other question."""

    def handle(self) -> None:
        query, sender = self.request
        question = query[12 : query.index(0, 12) + 5]
        answers = []
        if question == b"\x08hallmark\x04test\x00\x00\x01\x00\x01":
            answers.append(bytes.fromhex("c00c 0001 0001 0000003c 0004") + socket.inet_aton("127.0.0.1"))
        header = query[:2] + bytes.fromhex(f"8180 0001 {len(answers):04x} 0000 0000")
        sender.sendto(header + question + b"".join(answers), self.client_address)


@needs_root
def test_it_finds_hosts_by_dns(container: Container) -> None:
    # resolv.conf cannot name a port, so the resolver takes port 53 on a loopback address of its own.
    address = "127.53.{}.{}".format(*divmod(container.port, 256))
    (container.etc / "resolv.conf").write_text(f"nameserver {address}\nsearch test\n")
    container.variables |= SETTINGS | {"HALLMARK_ADMIN_URL": f"http://hallmark:{container.private_port}"}
    with serving(socketserver.UDPServer((address, 53), Resolver)):
        container.start()
        container.hallmark("keys", "create", "found")
        assert "found" in container.hallmark("keys", "list")


def test_postgresql_with_tls_and_pgpass(container: Container, postgres: Postgres, identity: tuple[Path, Path]) -> None:
    postgres.sql("ALTER USER hallmark PASSWORD 'secret'")
    (container.folder / "db-ca.pem").write_text(identity[0].read_text())
    url = f"postgresql://hallmark@postgres:{postgres.port}/hallmark?sslmode=verify-full"
    container.variables |= SETTINGS | {
        "HALLMARK_SECRET": "s" * 32,
        "HALLMARK_DATABASE": f"{url}&sslrootcert=/etc/hallmark/db-ca.pem",
    }
    assert "no password supplied" in container.attempt("hallmark", "doctor", *TEST_ROOT).stdout

    (container.folder / "pgpass").write_text("postgres:*:hallmark:hallmark:secret\n")
    owner = str(container.volume.stat().st_uid)
    run("install", "--mode", "600", "--owner", owner, container.folder / "pgpass", container.volume / ".pgpass")
    container.start()
    assert container.grant("enrol") == container.grant("renew")
    assert not (container.volume / "hallmark.sqlite").exists()
