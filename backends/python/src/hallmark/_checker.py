"""The order of checks. It is a generator, so that one copy serves both blocking and async code."""

import logging
from collections.abc import Callable, Generator
from typing import Any

from ._background import Pending
from ._enforcement import Rule, bucket_of
from ._follower import Follower, Guard
from ._keys import Keys
from ._request import BodyAlreadyRead, Request, body_too_large
from ._service import ServiceError
from ._settings import DEFAULT_GUARD, Settings
from ._tokens import Token, UnknownKey, require_app
from ._verdict import Refusal, Verdict, unavailable
from ._verifier import Answer, Verifier

LOG_INTERVAL = 60.0

Steps = Generator[Pending[Any] | int, Any, Verdict]
"""Yields work to wait for, or a limit. The caller then sends in the body, and may stop reading past that limit."""

_log = logging.getLogger("hallmark")


class Checker:
    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._clock = clock
        self._logged: set[str] = set()
        self._logged_since = clock()
        self._keys = Keys(settings, clock, self._report)
        url = settings.private_url
        self._follower = Follower(url, settings, clock, self._report) if url else None
        self._verifier = Verifier(url, settings) if url else None
        self._refreshers = [part.refresher for part in (self._keys, self._follower) if part]
        rule = self._default_rule(DEFAULT_GUARD)
        self._built_in = {DEFAULT_GUARD: Guard("token", frozenset(settings.apps), frozenset(["production"]), rule)}

    def steps(self, name: str, request: Request) -> Steps:
        for pending in (self._keys.refresher.if_overdue(), self._follower and self._follower.refresher.if_overdue()):
            if pending:
                yield pending
        text = request.header("hallmark-token")
        token = self._keys.authenticate(text)
        if isinstance(token, UnknownKey):
            token = yield from self._keys.authenticate_after_fetch(text)
        listed = self._follower.guards if self._follower else None
        guard = (self._built_in if listed is None else listed).get(name)
        try:
            if guard is None:
                raise ServiceError(f"The service has not listed a guard named {name!r}.")
            if self._is_offline(guard, request):
                return self._check_offline(guard, token)
            result, is_enforced = yield from self._ask(name, guard, request, token)
        except Refusal as refusal:
            result, is_enforced = refusal, self._enforces(name, guard, refusal, request, token)
        except (ServiceError, BodyAlreadyRead) as fault:
            self._report(fault)
            result = self._known_ban(token) or unavailable()
            is_enforced = self._enforces(name, guard, result, request, token)
        if isinstance(result, Verdict):
            return result
        if is_enforced:
            raise result
        return Verdict(refusal=result)

    def refresh(self) -> None:
        for pending in [refresher.now() for refresher in self._refreshers]:
            pending.wait()
            pending.result()

    def close(self) -> None:
        for refresher in self._refreshers:
            refresher.close()
        if self._verifier:
            self._verifier.close()

    def _is_offline(self, guard: Guard, request: Request) -> bool:
        # Only the service knows an install's account.
        if guard.level != "token" or request.account is not None:
            return False
        return self._follower is None or self._follower.has_revocations()

    def _check_offline(self, guard: Guard, token: Token | Refusal) -> Verdict:
        if isinstance(token, Refusal):
            raise token
        # A ban comes before expiry, because a guard that only observes lets an expired token through.
        if revocation := self._follower and self._follower.refusal_of(token):
            raise revocation
        return token.accepted(guard.apps, guard.kinds, self._clock())

    def _ask(
        self, name: str, guard: Guard, request: Request, token: Token | Refusal
    ) -> Generator[Pending[Any] | int, Any, Answer]:
        if self._follower is None or self._verifier is None:
            raise ServiceError("Naming an account needs private_url and key.")
        # Waiting for a silent service would slow down a request that passes anyway.
        if self._follower.is_service_down and not self._enforces(name, guard, unavailable(), request, token):
            raise ServiceError("The service is down, so guards that observe do not ask it.")
        body = None
        if guard.level != "token" and (request.header("hallmark-proof") or request.header("hallmark-assertion")):
            body = yield self._settings.max_body
            if len(body) > self._settings.max_body:
                raise body_too_large(self._settings.max_body)
        pending = self._verifier.ask(name, request, body)
        yield pending
        answer = pending.result()
        if isinstance(answer.result, Verdict):
            require_app(answer.result, self._settings.apps)
        return answer

    def _known_ban(self, token: Token | Refusal) -> Refusal | None:
        refusal = self._follower.refusal_of(token) if self._follower and isinstance(token, Token) else None
        return refusal if refusal and refusal.code == "revoked" else None

    def _enforces(
        self, name: str, guard: Guard | None, refusal: Refusal, request: Request, token: Token | Refusal
    ) -> bool:
        instance_id = token.instance_id if isinstance(token, Token) else None
        rule = guard.rule if guard else self._default_rule(name)
        return rule.enforces(refusal.code, bucket_of(instance_id, request.address))

    def _default_rule(self, name: str) -> Rule:
        return Rule(observes=name in self._settings.observe_by_default)

    def _report(self, fault: Exception) -> None:
        """Logs each message once a minute, because a fault may repeat with every request."""
        now = self._clock()
        if abs(now - self._logged_since) >= LOG_INTERVAL:
            self._logged, self._logged_since = set(), now
        if str(fault) not in self._logged and len(self._logged) < 20:
            self._logged.add(str(fault))
            _log.error("Hallmark: %s", fault)
