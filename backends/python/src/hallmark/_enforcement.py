"""Decides which refusals a guard enforces, exactly as the service does."""

import hashlib
import ipaddress
from dataclasses import dataclass
from typing import Any

_BANS = ("revoked", "leaked_key")


@dataclass(frozen=True)
class Rule:
    observes: bool = False
    percent: int = 100
    codes: frozenset[str] | None = None
    """None for every code."""

    @classmethod
    def from_json(cls, rule: dict[str, Any]) -> "Rule":
        codes = rule.get("enforce_only")
        return cls(rule["mode"] == "observe", int(rule["enforce_percent"]), None if codes is None else frozenset(codes))

    def enforces(self, code: str, bucket: int | None) -> bool:
        if code in _BANS:
            return True
        if self.observes:
            return False
        if self.codes is not None and code not in self.codes:
            return False
        return self.percent == 100 if bucket is None else bucket < self.percent


def parse_address(text: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address((text or "").partition("%")[0])
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, ipaddress.IPv6Address) else address


def bucket_of(instance_id: str | None, address: str | None) -> int | None:
    """Returns the client's place for `enforce_percent`, from 0 to 99."""
    if instance_id is not None:
        sender = bytes.fromhex(instance_id)
    elif parsed := parse_address(address):
        sender = parsed.packed[:8]
    else:
        return None
    return int.from_bytes(hashlib.sha256(sender).digest()[:4], "big") % 100
