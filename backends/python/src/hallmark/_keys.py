"""Keeps the service's public keys current."""

import os
from collections.abc import Generator

from ._background import REFRESH_TIMEOUT, Pending, Refresher, Surroundings
from ._service import Service
from ._settings import Settings
from ._tokens import KeySet, Token, UnknownKey
from ._verdict import Refusal, unavailable

INTERVAL = 60.0
MAX_AGE = 300.0
UNKNOWN_KEY_INTERVAL = 30.0


class Keys:
    def __init__(self, settings: Settings, surroundings: Surroundings) -> None:
        self._service = Service(settings.url, None, REFRESH_TIMEOUT)
        self._test_root = settings.test_root
        self._clock = surroundings.clock
        self._set: KeySet | None = None
        self._unknown_key_fetches: dict[int, tuple[float, Pending[None]]] = {}
        self.refresher = Refresher(self._load, INTERVAL, MAX_AGE, surroundings)

    def authenticate(self, text: str | None) -> Token | Refusal:
        if not text:
            return Refusal("token_missing", "The request has no Hallmark-Token header.")
        try:
            return self._set.authenticate(text) if self._set else unavailable()
        except Refusal as refusal:
            return refusal

    def authenticate_after_fetch(self, text: str | None) -> Generator[Pending[None], object, Token | Refusal]:
        fetch = self._fetch_for_unknown_key()
        yield fetch
        result = self.authenticate(text)
        # The key may be a new one that the failed fetch would have brought.
        if isinstance(result, UnknownKey) and (self.refresher.has_failed or not fetch.future.done()):
            return unavailable()
        return result

    def expect(self, key_ids: list[str]) -> None:
        """This drops a leaked key at once, whatever unknown kids have arrived."""
        if self._set and self._set.key_ids != set(key_ids):
            self.refresher.now()

    def _fetch_for_unknown_key(self) -> Pending[None]:
        """Anyone can send an unknown kid, so all that arrive within an interval share one fetch."""
        now, pid = self._clock(), os.getpid()
        last = self._unknown_key_fetches.get(pid)
        if last is None or abs(now - last[0]) >= UNKNOWN_KEY_INTERVAL:
            last = self._unknown_key_fetches[pid] = (now, self.refresher.now())
        return last[1]

    def _load(self) -> None:
        document = self._service.get("/.well-known/jwks.json")
        # An unchanged key set keeps its cache of tokens.
        if self._set is None or self._set.document != document:
            self._set = KeySet(document, self._test_root)
