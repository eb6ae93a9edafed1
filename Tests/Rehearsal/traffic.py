"""Steady requests through both proxies, and a record of each one. Nothing is retried."""

import http.client
import itertools
import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from guide import Failure, Guide
from phones import Phone, key_id

PROXIES = {"nginx": 8000, "Caddy": 8001}
KINDS = ["honest", "forged", "revoked"]
# A forged token names no instance, so its address sets its bucket. Linux routes all of 127.0.0.0/8 to loopback.
FORGERS = [f"127.0.5.{number}" for number in range(1, 101)]


@dataclass(frozen=True)
class Request:
    proxy: str
    kind: str
    address: str
    key: str
    began: float
    ended: float
    # The status with the verdict that the API saw, or with the refusal's code.
    outcome: str


def send(port: int, address: str, token: str) -> str:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30, source_address=(address, 0))
    try:
        # The proxy must overwrite a verdict that the client makes up.
        connection.request("GET", "/me", headers={"Hallmark-Token": token, "Hallmark-Verdict": "valid"})
        reply = connection.getresponse()
        body = reply.read()
        detail = json.loads(body)["verdict"] if reply.status == 200 else reply.getheader("Hallmark-Error")
        return f"{reply.status} {detail}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        return repr(error)
    finally:
        connection.close()


class Traffic:
    def __init__(self, guide: Guide, phones: list[Phone], renewing: list[Phone]) -> None:
        self.requests: list[Request] = []
        # When each renewal began and ended, and whether a replica granted it.
        self.renewals: list[tuple[float, float, bool]] = []
        self.phones = phones + renewing
        self._renewing = renewing
        self._guide = guide
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []
        for proxy in PROXIES:
            self._repeat(0.1, self._send_honest, proxy)
            self._repeat(0.05, self._send_forged, proxy)
            self._repeat(0.1, self._send_revoked, proxy)
        self._repeat(1.5, self._renew)

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, pause: float, action: Callable[..., None], *arguments: str) -> None:
        def loop() -> None:
            for turn in itertools.count():
                action(turn, *arguments)
                if self._stopped.wait(pause):
                    return

        self._threads.append(threading.Thread(target=loop))
        self._threads[-1].start()

    def _send(self, proxy: str, kind: str, token: str, address: str = "127.0.0.1") -> Request:
        began = time.monotonic()
        outcome = send(self._guide.ports[PROXIES[proxy]], address, token)
        return Request(proxy, kind, address, key_id(token), began, time.monotonic(), outcome)

    def _send_honest(self, turn: int, proxy: str) -> None:
        phones = [phone for phone in self.phones if phone.revocation_began > time.monotonic()]
        phone = phones[turn % len(phones)]
        request = self._send(proxy, "honest", phone.token)
        was_revoked_meanwhile = request.outcome == "403 revoked" and phone.revocation_began < request.ended
        if not was_revoked_meanwhile:
            self.requests.append(request)

    def _send_forged(self, turn: int, proxy: str) -> None:
        """Puts one phone's signature on another's claims."""
        claims = self._renewing[0].token.rpartition(".")[0]
        signature = self._renewing[1].token.rpartition(".")[2]
        self.requests.append(self._send(proxy, "forged", f"{claims}.{signature}", FORGERS[turn % len(FORGERS)]))

    def _send_revoked(self, turn: int, proxy: str) -> None:
        """Every other request has the token that was revoked last, which a replica is the most likely to miss."""
        if phones := [phone for phone in self.phones if phone.revocation_answered < time.monotonic()]:
            phone = phones[-1] if turn % 2 else phones[turn // 2 % len(phones)]
            self.requests.append(self._send(proxy, "revoked", phone.token))

    def _renew(self, turn: int) -> None:
        """Tries the other replica if one fails, as a load balancer would."""
        began = time.monotonic()
        for port in (8080, 8090) if turn % 2 else (8090, 8080):
            try:
                self._renewing[turn % len(self._renewing)].renew(self._guide, self._guide.ports[port])
            except Failure:
                continue
            self.renewals.append((began, time.monotonic(), True))
            return
        self.renewals.append((began, time.monotonic(), False))
