"""The library's settings, checked once at the start."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

DEFAULT_GUARD = "token"


@dataclass(frozen=True)
class Settings:
    url: str
    apps: tuple[str, ...]
    private_url: str | None
    key: str | None = field(repr=False)
    test_root: bool
    observe_by_default: tuple[str, ...]
    ask_service: tuple[str, ...]
    max_staleness: float | None
    max_body: int
    timeout: float

    def __post_init__(self) -> None:
        _require_url("url", self.url)
        if not self.apps:
            raise ValueError("apps needs at least one App ID.")
        for app in self.apps:
            if not re.fullmatch(r"(android:)?[\w-]+(\.[\w-]+)+", app):
                raise ValueError(
                    f"apps: {app!r} must be like ABCDE12345.com.example.app or android:com.example.app. "
                    "For a service under a test root, set test_root."
                )
        if (self.private_url is None) != (self.key is None):
            raise ValueError("Give both private_url and key, or neither.")
        if self.private_url is not None:
            _require_url("private_url", self.private_url)
        if self.key is not None and not re.fullmatch(r"[!-~]+", self.key):
            raise ValueError("key must be a backend key, as `hallmark keys create` prints it.")
        if not isinstance(self.test_root, bool):
            raise ValueError("test_root must be True or False.")
        for name in self.observe_by_default + self.ask_service:
            self.require_guard(name)
        if self.ask_service and self.private_url is None:
            raise ValueError("ask_service needs private_url and key.")
        if self.max_staleness is not None and self.private_url is None:
            raise ValueError("max_staleness needs private_url and key, since only they give revocations.")
        if self.max_staleness is not None and not self.max_staleness >= 5:
            raise ValueError("max_staleness must be 5 seconds or more.")
        if not self.max_body > 0:
            raise ValueError("max_body must be above 0 bytes.")
        if not 0 < self.timeout <= 60:
            raise ValueError("timeout must be above 0, and at most 60 seconds.")

    def require_guard(self, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise ValueError(f"{name!r} is not a guard's name, which is 1 to 64 letters, digits, - and _.")
        if name != DEFAULT_GUARD and self.private_url is None:
            raise ValueError(f"The guard {name!r} needs private_url and key, because only the service knows its level.")


def _require_url(name: str, url: str) -> None:
    # The message leaves the URL out, because it may hold a password.
    error = ValueError(f"{name} must be like https://attest.example.com, with no user or query.")
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise error
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise error from None
