"""Calls the service over kept connections."""

import http.client
import json
import selectors
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

REPLY_LIMIT = 1024 * 1024


class ServiceError(Exception):
    """The service could not be asked, or refused this backend. The message names the cause."""

    status = 0
    """The reply's status, if there was one."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    json: dict[str, Any]

    def unexpected(self, path: str) -> ServiceError:
        error = ServiceError(f"{path} answered {self.status}. {self.json.get('detail', 'Check the URL.')}")
        error.status = self.status
        return error


class Service:
    """One of the service's listeners.

    Each thread keeps a connection of its own. Only the library's threads call, so a forked process shares none.
    """

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self._timeout = timeout
        self._url = urlsplit(url.rstrip("/"))
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._thread = threading.local()

    def get(self, path: str) -> dict[str, Any]:
        reply = self._call("GET", path, None, {})
        if reply.status != 200:
            raise reply.unexpected(path.partition("?")[0])
        return reply.json

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        """Never sends twice, because the service would refuse the second copy as a replay."""
        return self._call("POST", path, body, {"Content-Type": "application/json", **headers})

    def _call(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> Reply:
        connection = self._connection()
        try:
            connection.request(method, self._url.path + path, body, headers | self._headers)
            response = connection.getresponse()
            content = json.loads(response.read(REPLY_LIMIT))
            if not response.isclosed():
                raise ValueError("the reply is too long")
            if not isinstance(content, dict):
                raise ValueError("the reply is not a JSON object")
            return Reply(response.status, response.headers, content)
        except (OSError, ValueError, RecursionError, http.client.HTTPException) as error:
            connection.close()
            raise ServiceError(f"{self._url.geturl()} gave no usable reply: {error}.") from None

    def _connection(self) -> http.client.HTTPConnection:
        kept: _KeptConnection | None = getattr(self._thread, "kept", None)
        if kept is None or not kept.is_usable():
            kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
            kept = self._thread.kept = _KeptConnection(kind(self._url.netloc, timeout=self._timeout))
        return kept.connection


class _KeptConnection:
    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection

    def __del__(self) -> None:
        self.connection.close()

    def is_usable(self) -> bool:
        if self.connection.sock is None:
            return True
        # An idle socket is readable only if the service has closed it.
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection.sock, selectors.EVENT_READ)
            return not selector.select(0)
