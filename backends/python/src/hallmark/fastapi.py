"""Guards FastAPI's routes."""

from collections.abc import Awaitable, Callable

from fastapi import Depends, HTTPException, Request
from fastapi.requests import HTTPConnection

from . import Hallmark as BaseHallmark
from . import Refusal, Verdict
from ._request import AccountID, BodyAlreadyRead
from .asgi import _describe, _ReplayedBody

__all__ = ["Hallmark", "Verdict"]


async def _no_account() -> None:
    return None


class Hallmark(BaseHallmark):
    def guard(
        self, name: str = "token", *, account: Callable[..., AccountID | Awaitable[AccountID]] = _no_account
    ) -> Callable[..., Awaitable[Verdict]]:
        """Returns a dependency that gives the verdict. `account` is a dependency that names the signed-in account.

        FastAPI parses a form before any dependency runs. Guard a signed form with `hallmark.asgi.GuardMiddleware`.
        """
        self._settings.require_guard(name)
        account_dependency = Depends(account)

        async def dependency(connection: HTTPConnection, account_id: AccountID = account_dependency) -> Verdict:
            request = _describe(connection.scope, account_id)
            try:
                return await self.check_async(name, request, lambda limit: _read_body(connection, limit))
            except Refusal as refusal:
                raise HTTPException(refusal.status, refusal.problem, refusal.headers) from None

        return dependency


async def _read_body(request: HTTPConnection, limit: int) -> bytes:
    if not isinstance(request, Request):
        return b""
    # Starlette has no public way to read part of a body and leave all of it for the handler.
    if not request._stream_consumed:
        body = _ReplayedBody(request.scope, request.receive)
        request._receive = body.receive
        return await body.read(limit)
    try:
        return await request.body()
    except RuntimeError:
        raise BodyAlreadyRead() from None
