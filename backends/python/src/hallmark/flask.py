"""Guards Flask's views."""

import functools
import io
from collections.abc import Callable
from typing import IO, Any, TypeVar, cast

from flask import Response, current_app, request

from . import Hallmark as BaseHallmark
from . import Refusal, Request, Verdict
from ._request import AccountID, BodyAlreadyRead, wsgi_target

__all__ = ["Hallmark", "Verdict"]

View = TypeVar("View", bound=Callable[..., Any])

_VERDICT = "hallmark.verdict"


class Hallmark(BaseHallmark):
    def guard(self, name: str = "token", *, account: Callable[[], AccountID] | None = None) -> Callable[[View], View]:
        """Returns a decorator for a view, to go below `@app.route`. `account` names the signed-in account."""
        self._settings.require_guard(name)

        def decorate(view: View) -> View:
            @functools.wraps(view)
            def guarded(*args: object, **kwargs: object) -> object:
                try:
                    request.environ[_VERDICT] = self.check(name, _describe(account() if account else None), _read_body)
                except Refusal as refusal:
                    return Response(refusal.body, refusal.status, refusal.headers)
                return current_app.ensure_sync(view)(*args, **kwargs)

            return cast(View, guarded)

        return decorate

    def verdict(self) -> Verdict:
        """The verdict on the current request, once it has passed its guard."""
        verdict: Verdict = request.environ[_VERDICT]
        return verdict


def _describe(account: AccountID) -> Request:
    # Flask's request.url rewrites the query, so the signature would not match it.
    target = wsgi_target(request.root_path + request.path, request.environ)
    verdicts = request.environ.setdefault("hallmark.verdicts", {})
    return Request(request.method, request.host, target, request.headers.get, request.remote_addr, account, verdicts)


def _read_body(limit: int) -> bytes:
    stream, start = request.stream, bytearray()
    while len(start) <= limit and (chunk := stream.read(limit + 1 - len(start))):
        start += chunk
    request.stream = io.BufferedReader(_Joined(bytes(start), stream))
    if len(start) > limit:
        return bytes(start)
    # This has the body if an earlier handler has cached it. Parsing a form consumes the body and caches nothing.
    body = request.get_data()
    request.stream = io.BytesIO(body)
    if request.content_length not in (None, len(body)):
        raise BodyAlreadyRead()
    if not body and "Transfer-Encoding" in request.headers:
        raise BodyAlreadyRead()
    return body


class _Joined(io.RawIOBase):
    """Gives the bytes that the guard has read, and then the rest."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:  # noqa: ANN401
        chunk = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
