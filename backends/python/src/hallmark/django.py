"""Guards Django's views, under WSGI or ASGI."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, RawPostDataException

from . import Hallmark as BaseHallmark
from . import Refusal, Request, Verdict
from ._request import AccountID, BodyAlreadyRead, asgi_target, body_too_large, wsgi_target

__all__ = ["Hallmark", "Verdict"]

View = TypeVar("View", bound=Callable[..., Any])

_VERDICT = "hallmark.verdict"


class Hallmark(BaseHallmark):
    def guard(
        self, name: str = "token", *, account: Callable[[HttpRequest], AccountID] | None = None
    ) -> Callable[[View], View]:
        """Returns a decorator for a view, which may be async. `account` names the signed-in account."""
        self._settings.require_guard(name)

        def decorate(view: View) -> View:
            def guarded(request: HttpRequest, *args: object, **kwargs: object) -> object:
                described = _describe(request, account(request) if account else None)
                try:
                    request.META[_VERDICT] = self.check(name, described, lambda limit: _read_body(request, limit))
                except Refusal as refusal:
                    return _response(refusal)
                return view(request, *args, **kwargs)

            async def guarded_async(request: HttpRequest, *args: object, **kwargs: object) -> object:
                # Reading request.user may query the database, which Django forbids on the event loop.
                described = _describe(request, await sync_to_async(account)(request) if account else None)
                read_body = sync_to_async(functools.partial(_read_body, request))
                try:
                    request.META[_VERDICT] = await self.check_async(name, described, read_body)
                except Refusal as refusal:
                    return _response(refusal)
                return await view(request, *args, **kwargs)

            return cast(View, functools.wraps(view)(guarded_async if iscoroutinefunction(view) else guarded))

        return decorate

    def verdict(self, request: HttpRequest) -> Verdict:
        """The verdict on a request that has passed its guard."""
        verdict: Verdict = request.META[_VERDICT]
        return verdict


def _describe(request: HttpRequest, account: AccountID) -> Request:
    is_asgi = isinstance(request, ASGIRequest)
    target = asgi_target(cast(ASGIRequest, request).scope) if is_asgi else wsgi_target(request.path, request.META)
    address, verdicts = request.META.get("REMOTE_ADDR"), request.META.setdefault("hallmark.verdicts", {})
    return Request(request.method or "", request.get_host(), target, request.headers.get, address, account, verdicts)


def _read_body(request: HttpRequest, limit: int) -> bytes:
    length = request.headers.get("content-length", "")
    if length.isdecimal() and int(length) > limit:
        raise body_too_large(limit)
    try:
        return request.body
    except RawPostDataException:
        raise BodyAlreadyRead() from None


def _response(refusal: Refusal) -> HttpResponse:
    return HttpResponse(refusal.body, status=refusal.status, headers=refusal.headers)
