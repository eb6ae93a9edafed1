"""What must hold for the requests of one step."""

import hashlib
import socket
from collections import Counter
from dataclasses import dataclass

from traffic import FORGERS, KINDS, PROXIES, Request

# The manual promises that every replica follows a new policy within this time.
POLICY_SECONDS = 1
# The least number of requests of each kind, through each proxy, once a step has taken effect.
ENOUGH = 15


@dataclass(frozen=True)
class Phase:
    title: str
    # The share of clients for whom the guard enforces, after the step.
    percent: int
    # The least number of requests of each kind, through each proxy, while the step's commands run.
    enough_meanwhile: int = 0
    signing_keys: int = 1
    hangs_database: bool = False


def bucket(address: str) -> int:
    return int.from_bytes(hashlib.sha256(socket.inet_aton(address)).digest()[:4], "big") % 100


def right_outcome(request: Request, percent: int) -> str:
    if request.kind == "honest":
        return "200 valid"
    if request.kind == "revoked":
        return "403 revoked"
    return "403 token_invalid" if bucket(request.address) < percent else "200 invalid"


@dataclass(frozen=True)
class StepRun:
    phase: Phase
    earlier_percent: int
    # When the step's commands began and ended.
    began: float
    ended: float

    def settled(self, requests: list[Request]) -> list[Request]:
        return [request for request in requests if request.began > self.ended + POLICY_SECONDS]

    def wrong_outcomes(self, requests: list[Request]) -> list[str]:
        wrong: Counter[str] = Counter()
        for request in requests:
            allowed = set()
            if request.began <= self.ended + POLICY_SECONDS:
                allowed.add(right_outcome(request, self.earlier_percent))
            if request.ended >= self.began:
                allowed.add(right_outcome(request, self.phase.percent))
            if request.outcome not in allowed:
                second = round(request.began - self.began)
                wrong[f"{request.kind} through {request.proxy} got {request.outcome}, at second {second}"] += 1
        return [f"{count} {what}" for what, count in wrong.items()]

    def shortfalls(self, requests: list[Request]) -> list[str]:
        """Names what has not been tried enough since the step took effect."""
        missing = []
        for proxy in PROXIES:
            sent = {kind: matching(self.settled(requests), proxy, kind) for kind in KINDS}
            missing += [f"too few {kind} through {proxy}" for kind in KINDS if len(sent[kind]) < ENOUGH]
            if len({request.key for request in sent["honest"]}) != self.phase.signing_keys:
                missing.append(f"the tokens through {proxy} are not of {self.phase.signing_keys} signing keys")
            is_partial = 0 < self.phase.percent < 100
            if is_partial and {request.address for request in sent["forged"]} != set(FORGERS):
                missing.append(f"not every forger went through {proxy}")
        return missing

    def gaps(self, requests: list[Request]) -> list[str]:
        """Names what was not tried enough while the commands ran."""
        meanwhile = [request for request in requests if self.began < request.began and request.ended < self.ended]
        return [
            f"too few {kind} through {proxy} while the commands ran"
            for proxy in PROXIES
            for kind in KINDS
            if len(matching(meanwhile, proxy, kind)) < self.phase.enough_meanwhile
        ]

    def refused_percent(self, requests: list[Request], proxy: str) -> float:
        forged = matching(self.settled(requests), proxy, "forged")
        refused = {request.address for request in forged if request.outcome == "403 token_invalid"}
        return 100 * len(refused) / max(1, len({request.address for request in forged}))

    def wrong_shares(self, requests: list[Request]) -> list[str]:
        shares = {proxy: self.refused_percent(requests, proxy) for proxy in PROXIES}
        return [
            f"{proxy} refused {share:.0f}% of forgers"
            for proxy, share in shares.items()
            if abs(share - self.phase.percent) > 2
        ]


def matching(requests: list[Request], proxy: str, kind: str) -> list[Request]:
    return [request for request in requests if request.proxy == proxy and request.kind == kind]
