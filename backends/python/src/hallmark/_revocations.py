"""Follows the service's revocations."""

from typing import NamedTuple
from urllib.parse import quote

from ._background import POLL_INTERVAL, POLL_MAX_AGE, REFRESH_TIMEOUT, Refresher, Surroundings
from ._service import Service
from ._settings import Settings
from ._tokens import Token
from ._verdict import Refusal

LIMIT = 100_000


class _Entry(NamedTuple):
    issued_before: int
    is_revoked: bool
    expires_at: int


class Revocations:
    def __init__(self, url: str, settings: Settings, surroundings: Surroundings) -> None:
        self._service = Service(url, settings.key, REFRESH_TIMEOUT)
        self._max_staleness = settings.max_staleness
        self._clock = surroundings.clock
        self._entries: dict[str, _Entry] = {}
        self._cursor = ""
        self._complete_at: float | None = None
        self.refresher = Refresher(self._load, POLL_INTERVAL, POLL_MAX_AGE, surroundings)

    def are_known(self) -> bool:
        """Whether they are complete and recent enough to check a token without the service."""
        if self._complete_at is None:
            return False
        return self._max_staleness is None or abs(self._clock() - self._complete_at) < self._max_staleness

    def refusal_of(self, token: Token) -> Refusal | None:
        entry = self._entries.get(token.verdict.instance_id or "")
        if entry is None or token.issued_at >= entry.issued_before:
            return None
        if entry.is_revoked:
            return Refusal("revoked", "An admin has revoked this instance. It cannot be used.")
        return Refusal("unknown_instance", "The token is no longer accepted. Get a new one.")

    def _load(self) -> None:
        began = self._clock()
        for expired in [name for name, entry in self._entries.items() if entry.expires_at < began]:
            del self._entries[expired]
        # A long list takes several attempts, each of which goes on from the last page.
        while len(self._entries) < LIMIT and abs(self._clock() - began) < REFRESH_TIMEOUT:
            page = self._service.get(f"/v1/revocations?after={quote(self._cursor)}")
            for item in page["revocations"]:
                entry = _Entry(int(item["issued_before"]), item["revoked"], int(item["expires_at"]))
                self._entries[item["instance_id"]] = entry
            self._cursor = page["cursor"]
            self._complete_at = None if page["more"] else began
            if not page["more"]:
                return
        self._complete_at = None
