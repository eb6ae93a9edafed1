"""One Patroni and its PostgreSQL. Clients, other nodes and etcd are connected to it only through relays."""

import json
import struct
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import processes
import settings
from ports import reserve_port
from relay import Relay

# A relay accepts a connection even while PostgreSQL is down. If it then only closed it, libpq would give up. This
# error, cannot_connect_now, makes libpq try the next host, as it does after a refused connection.
DOWN_FIELDS = b"SFATAL\0C57P03\0Mthe database system is down\0\0"
DOWN_ERROR = b"E" + struct.pack("!I", 4 + len(DOWN_FIELDS)) + DOWN_FIELDS


class Node:
    def __init__(self, folder: Path, etcd_port: int, synchronous: bool) -> None:
        self.name = folder.name
        self._folder = folder
        self._api_port, port = reserve_port(), reserve_port()
        self.clients = Relay(port, DOWN_ERROR)
        self.replication = Relay(port)
        self.api = Relay(self._api_port)
        self.etcd = Relay(etcd_port)
        configuration = {
            "scope": "hallmark",
            "name": self.name,
            "bootstrap": settings.bootstrap(synchronous),
            # Without use_proxies, Patroni would ask etcd for its address and bypass the relay.
            "etcd3": {"hosts": [self.etcd.address], "use_proxies": True},
            "restapi": {"listen": f"127.0.0.1:{self._api_port}", "connect_address": self.api.address},
            # A watchdog device would restart the machine after "kill". The default margin logs a warning each loop.
            "watchdog": {"mode": "off", "safety_margin": -1},
            "postgresql": {
                "listen": f"127.0.0.1:{port}",
                "connect_address": self.replication.address,
                "bin_dir": str(settings.PROGRAMS),
                "data_dir": str(folder),
                "pgpass": f"{folder}.pgpass",
                "authentication": {"superuser": {"username": "postgres"}, "replication": {"username": "replicator"}},
                "basebackup": [{"checkpoint": "fast"}, "no-sync"],
            },
        }
        folder.with_suffix(".yml").write_text(json.dumps(configuration))
        folder.with_suffix(".yml").chmod(0o644)

    def start(self) -> None:
        self._patroni = processes.start(["patroni", f"{self._folder}.yml"], self._folder.with_suffix(".log"))

    def kill(self) -> None:
        postmaster = int((self._folder / "postmaster.pid").read_text().split()[0])
        processes.kill_with_descendants(self._patroni, postmaster)

    def ask(self, path: str, body: object = None) -> bytes | None:
        """Returns the answer of Patroni's REST API, if its status is 200. This bypasses the relay."""
        try:
            with closing(HTTPConnection("127.0.0.1", self._api_port, timeout=30)) as connection:
                connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
                response = connection.getresponse()
                return response.read() if response.status == 200 else None
        except (OSError, HTTPException):
            return None

    def status(self, role: str) -> dict[str, Any]:
        """Is empty unless the node is running in that role: primary, replica or synchronous."""
        return dict(json.loads(self.ask(f"/{role}") or "{}"))
