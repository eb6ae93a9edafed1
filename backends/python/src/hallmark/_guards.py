"""Follows the service's guards."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ._background import POLL_INTERVAL, POLL_MAX_AGE, REFRESH_TIMEOUT, Refresher, Surroundings
from ._enforcement import Rule
from ._service import Service, ServiceError
from ._settings import Settings


class Guard(NamedTuple):
    level: str
    apps: frozenset[str]
    kinds: frozenset[str]
    rule: Rule


class Guards:
    def __init__(
        self, url: str, settings: Settings, surroundings: Surroundings, on_key_ids: Callable[[list[str]], None]
    ) -> None:
        self._service = Service(url, settings.key, REFRESH_TIMEOUT)
        self._settings = settings
        self._on_key_ids = on_key_ids
        self.listed: dict[str, Guard] | None = None
        """None until the service has answered."""
        self.refresher = Refresher(self._load, POLL_INTERVAL, POLL_MAX_AGE, surroundings)

    def _load(self) -> None:
        try:
            reply = self._service.get("/v1/guards")
        except ServiceError as error:
            # A wrong key or URL lasts, so the default of the guard named token may not replace its settings.
            if self.listed is None and 400 <= error.status < 500:
                self.listed = {}
            raise
        if reply["test_root"] is not self._settings.test_root:
            self.listed = {}
            raise ServiceError("Set test_root if the service runs under --test-root, and only then.")
        self.listed = {name: self._read_guard(guard) for name, guard in reply["guards"].items()}
        self._on_key_ids(reply["key_ids"])

    def _read_guard(self, guard: dict[str, Any]) -> Guard:
        apps = frozenset(guard["apps"]).intersection(self._settings.apps)
        return Guard(guard["level"], apps, frozenset(guard["kinds"]), Rule.from_json(guard["enforcement"]))
