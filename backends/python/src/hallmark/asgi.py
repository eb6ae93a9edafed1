"""Guards any ASGI app, such as one made with Starlette, Quart or Litestar."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from . import Hallmark, Refusal, Request, Verdict
from ._request import AccountID, asgi_target

__all__ = ["GuardMiddleware", "verdict_of"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

_VERDICT = "hallmark.verdict"


class GuardMiddleware:
    """Guards every request to `app`, and the request that opens each WebSocket."""

    def __init__(
        self,
        app: App,
        hallmark: Hallmark,
        guard: str = "token",
        account: Callable[[Scope], Awaitable[AccountID]] | None = None,
    ) -> None:
        hallmark._settings.require_guard(guard)
        self._app = app
        self._hallmark = hallmark
        self._guard = guard
        self._account = account

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = _describe(scope, await self._account(scope) if self._account else None)
        body = _ReplayedBody(scope, receive)
        try:
            scope[_VERDICT] = await self._hallmark.check_async(self._guard, request, body.read)
        except Refusal as refusal:
            return await _refuse(scope, send, refusal)
        await self._app(scope, body.receive, send)


def verdict_of(scope: Scope) -> Verdict:
    """The verdict on a request that has passed `GuardMiddleware`."""
    verdict: Verdict = scope[_VERDICT]
    return verdict


def _describe(scope: Scope, account: AccountID) -> Request:
    def header(name: str) -> str | None:
        wanted = name.encode()
        return b", ".join(value for key, value in scope["headers"] if key.lower() == wanted).decode("latin-1") or None

    address = scope["client"][0] if scope.get("client") else None
    method, verdicts = scope.get("method", "GET"), scope.setdefault("hallmark.verdicts", {})
    return Request(method, header("host") or "", asgi_target(scope), header, address, account, verdicts)


class _ReplayedBody:
    """Reads a body, and then gives the app the same bytes."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._is_http = scope["type"] == "http"
        self._receive = receive
        self._unread: Message | None = None

    async def read(self, limit: int) -> bytes:
        if not self._is_http:
            return b""
        buffer, has_more = bytearray(), True
        while has_more and len(buffer) <= limit:
            message = await self._receive()
            if message["type"] != "http.request":
                self._unread = message
                raise Refusal("malformed", "The request's body was cut short.")
            buffer += message.get("body", b"")
            has_more = message.get("more_body", False)
        body = bytes(buffer)
        self._unread = {"type": "http.request", "body": body, "more_body": has_more}
        return body

    async def receive(self) -> Message:
        message, self._unread = self._unread, None
        return message or await self._receive()


async def _refuse(scope: Scope, send: Send, refusal: Refusal) -> None:
    is_websocket = scope["type"] == "websocket"
    if is_websocket and "websocket.http.response" not in (scope.get("extensions") or {}):
        return await send({"type": "websocket.close", "code": 1008})
    prefix = "websocket.http.response" if is_websocket else "http.response"
    headers = refusal.headers | {"Content-Length": str(len(refusal.body))}
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": f"{prefix}.start", "status": refusal.status, "headers": encoded})
    await send({"type": f"{prefix}.body", "body": refusal.body})
