"""Three nodes and one etcd, and the orders that replace the primary."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import processes
from node import Node
from ports import reserve_port
from relay import Relay

Result = TypeVar("Result")


def wait_for(attempt: Callable[[], Result | None]) -> Result:
    while not (result := attempt()):
        time.sleep(0.2)
    return result


class Cluster:
    def __init__(self, folder: Path, synchronous: bool) -> None:
        self._folder = folder
        self._synchronous = synchronous
        self._etcd_port = reserve_port()
        self._nodes = [Node(folder / f"node{number}", self._etcd_port, synchronous) for number in (1, 2, 3)]
        hosts = ",".join(node.clients.address for node in self._nodes)
        self.url = f"postgresql://hallmark@{hosts}/hallmark?sslmode=disable"

    def start(self) -> None:
        clients, peers = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{reserve_port()}"
        etcd = ["etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--initial-cluster=default={peers}"]
        etcd += [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"]
        etcd += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
        processes.start(etcd, self._folder / "etcd.log")
        for node in self._nodes:
            node.start()
        self._wait_until_whole()

    def kill(self) -> None:
        """Kills the primary's Patroni and PostgreSQL, and starts them again after the promotion."""
        old = self._wait_until_whole()
        old.kill()
        self._wait_for_promotion(old)
        old.start()
        self._wait_until_whole()

    def lag(self) -> None:
        """Like kill, but the commits of the last 2 seconds reach no standby."""
        old = self._wait_until_whole()
        old.replication.silence()
        time.sleep(2)
        old.kill()
        self._wait_for_promotion(old)
        old.replication.heal()
        old.start()
        self._wait_until_whole()

    def isolate(self) -> None:
        """Cuts the primary off from etcd and the other nodes until the promotion. Clients still reach it."""
        old = self._wait_until_whole()
        self._cut_off(old)

    def disconnect(self) -> None:
        """Like isolate, but cuts the primary off from its clients too."""
        old = self._wait_until_whole()
        self._cut_off(old, old.clients)

    def switch(self) -> None:
        """Asks Patroni for a planned switchover."""
        old = self._wait_until_whole()
        wait_for(lambda: self._is_replaced(old) or old.ask("/switchover", {"leader": old.name}))
        self._wait_for_promotion(old)
        self._wait_until_whole()

    def _cut_off(self, old: Node, *more: Relay) -> None:
        # The other nodes' relays stay open: without etcd, the old primary has no leader to connect to.
        relays = (*more, old.replication, old.api, old.etcd)
        for relay in relays:
            relay.silence()
        self._wait_for_promotion(old)
        for relay in relays:
            relay.heal()
        self._wait_until_whole()

    def _is_replaced(self, old: Node) -> bool:
        # A node counts as primary once it has the leader lock, but reports this role only after recovery ends.
        return any(node.status("primary").get("role") in ("master", "primary") for node in self._others(old))

    def _wait_for_promotion(self, old: Node) -> None:
        wait_for(lambda: self._is_replaced(old))

    def _wait_until_whole(self) -> Node:
        """Returns the primary."""
        return wait_for(lambda: next(filter(self._leads_whole_cluster, self._nodes), None))

    def _leads_whole_cluster(self, primary: Node) -> bool:
        replication = primary.status("primary").get("replication", [])
        states = {row["application_name"]: row["sync_state"] for row in replication if row["state"] == "streaming"}
        standbys = self._others(primary)
        if not all(node.name in states and node.status("replica") for node in standbys):
            return False
        # Patroni promotes only a standby that etcd also records as synchronous.
        return not self._synchronous or any(
            states[node.name] == "sync" and node.status("synchronous") for node in standbys
        )

    def _others(self, excluded: Node) -> list[Node]:
        return [node for node in self._nodes if node is not excluded]
