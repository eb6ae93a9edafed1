"""Follows the service's guards and revocations."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from ._background import REFRESH_TIMEOUT, Refresher
from ._enforcement import Rule
from ._service import Service, ServiceError
from ._settings import Settings
from ._tokens import Token
from ._verdict import Refusal

INTERVAL = 2.0
MAX_AGE = 5.0
REVOCATION_LIMIT = 100_000


class Guard(NamedTuple):
    level: str
    apps: frozenset[str]
    kinds: frozenset[str]
    rule: Rule


class _Revocation(NamedTuple):
    issued_before: int
    is_revoked: bool
    expires_at: int


class Follower:
    def __init__(
        self, url: str, settings: Settings, clock: Callable[[], float], report: Callable[[ServiceError], None]
    ) -> None:
        self._service = Service(url, settings.key, REFRESH_TIMEOUT)
        self._settings = settings
        self._clock = clock
        self._revocations: dict[str, _Revocation] = {}
        self._cursor = ""
        self._is_behind = False
        self._complete_at = float("-inf")
        self.guards: dict[str, Guard] | None = None
        """None until the service has listed them."""
        self.is_service_down = False
        self.refresher = Refresher(self._load, INTERVAL, MAX_AGE, clock, report)

    def has_revocations(self) -> bool:
        """Whether the known revocations are enough to check a token without the service."""
        if self._is_behind:
            return False
        limit = self._settings.max_staleness
        return limit is None or abs(self._clock() - self._complete_at) < limit

    def refusal_of(self, token: Token) -> Refusal | None:
        entry = self._revocations.get(token.verdict.instance_id or "")
        if entry is None or token.issued_at >= entry.issued_before:
            return None
        if entry.is_revoked:
            return Refusal("revoked", "An administrator has revoked this key. It cannot be used.")
        return Refusal("unknown_instance", "The token is no longer accepted. Get a new one.")

    def _load(self) -> None:
        try:
            listed = self._service.get("/v1/guards")
        except ServiceError:
            self.is_service_down = True
            raise
        self.is_service_down = False
        if listed["test_root"] is not self._settings.test_root:
            self.guards = {}
            raise ServiceError("Set test_root if the service runs under --test-root, and only then.")
        self.guards = {name: self._read_guard(guard) for name, guard in listed["guards"].items()}
        self._load_revocations()

    def _read_guard(self, guard: dict[str, Any]) -> Guard:
        apps = frozenset(guard["apps"]).intersection(self._settings.apps)
        return Guard(guard["level"], apps, frozenset(guard["kinds"]), Rule.from_json(guard["enforcement"]))

    def _load_revocations(self) -> None:
        began = self._clock()
        for expired in [name for name, entry in self._revocations.items() if entry.expires_at < began]:
            del self._revocations[expired]
        # A long list takes several attempts, so that it does not delay a change to the guards.
        while abs(self._clock() - began) < REFRESH_TIMEOUT:
            if len(self._revocations) >= REVOCATION_LIMIT:
                break
            page = self._service.get(f"/v1/revocations?after={quote(self._cursor)}")
            for entry in page["revocations"]:
                revocation = _Revocation(int(entry["issued_before"]), entry["revoked"], int(entry["expires_at"]))
                self._revocations[entry["instance_id"]] = revocation
            self._cursor = page["cursor"]
            self._is_behind = page["more"]
            if not self._is_behind:
                self._complete_at = began
                return
        self._is_behind = True
