"""The order of checks. It is a generator, so that one copy serves both blocking and async code."""

import logging
from collections.abc import Callable, Generator
from typing import Any

from ._background import Pending, Surroundings
from ._enforcement import Rule, bucket_of
from ._guards import Guard, Guards
from ._keys import Keys
from ._request import BodyAlreadyRead, Request, account_of, body_too_large
from ._revocations import Revocations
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
        self._refreshed_at = float("-inf")
        surroundings = Surroundings(clock, self._report)
        url = settings.private_url
        self._keys = Keys(settings, surroundings)
        self._guards = Guards(url, settings, surroundings, self._keys.expect) if url else None
        self._revocations = Revocations(url, settings, surroundings) if url else None
        self._verifier = Verifier(url, settings) if url else None
        self._refreshers = [part.refresher for part in (self._keys, self._guards, self._revocations) if part]
        rule = self._default_rule(DEFAULT_GUARD)
        self._built_in = {DEFAULT_GUARD: Guard("token", frozenset(settings.apps), frozenset(["production"]), rule)}

    def steps(self, name: str, request: Request) -> Steps:
        account, now = account_of(request), self._clock()
        if request.verdicts and (name, account) in request.verdicts:
            return request.verdicts[name, account]
        # Asking each refresher on every request would cost a twentieth of a signature check.
        if abs(now - self._refreshed_at) > 0.5:
            yield from filter(None, [refresher.if_overdue() for refresher in self._refreshers])
            self._refreshed_at = now
        text = request.header("hallmark-token")
        token = self._keys.authenticate(text)
        if isinstance(token, UnknownKey):
            token = yield from self._keys.authenticate_after_fetch(text)
        listed = self._guards.listed if self._guards else None
        guard = (self._built_in if listed is None else listed).get(name)
        try:
            if guard is None:
                raise ServiceError(f"The service has no guard {name!r}, or its guards are not loaded.")
            # Only the service knows an instance's account.
            if account is None and self._is_offline(name, guard, is_listed=listed is not None):
                return self._check_offline(guard, token, now)
            result, is_enforced = yield from self._ask(name, guard, request, token)
        except (Refusal, ServiceError, BodyAlreadyRead) as error:
            if not isinstance(error, Refusal):
                self._report(error)
            result = self._known_ban(token) or (error if isinstance(error, Refusal) else unavailable())
            is_enforced = self._enforces(name, guard, result, request, token)
        if isinstance(result, Refusal) and is_enforced:
            raise result
        verdict = result if isinstance(result, Verdict) else Verdict(refusal=result)
        if request.verdicts is not None:
            request.verdicts[name, account] = verdict
        return verdict

    def refresh(self) -> None:
        for pending in [refresher.now() for refresher in self._refreshers]:
            pending.wait()
            pending.result()

    def close(self) -> None:
        for refresher in self._refreshers:
            refresher.close()
        if self._verifier:
            self._verifier.close()
        self._refreshed_at = float("-inf")

    def _is_offline(self, name: str, guard: Guard, is_listed: bool) -> bool:
        if guard.level != "token" or name in self._settings.ask_service:
            return False
        if self._revocations is None or self._revocations.are_known():
            return True
        # The service has never answered, so asking it would not help.
        return not is_listed and self._settings.max_staleness is None

    def _check_offline(self, guard: Guard, token: Token | Refusal, now: float) -> Verdict:
        if isinstance(token, Refusal):
            raise token
        # A ban comes before expiry, because a guard that only observes lets an expired token through.
        if revocation := self._revocations and self._revocations.refusal_of(token):
            raise revocation
        return token.accepted(guard.apps, guard.kinds, now)

    def _ask(
        self, name: str, guard: Guard, request: Request, token: Token | Refusal
    ) -> Generator[Pending[Any] | int, Any, Answer]:
        if self._guards is None or self._verifier is None:
            raise ServiceError("Naming an account needs private_url and key.")
        # Waiting for a silent service would slow down a request that passes anyway.
        if self._guards.refresher.has_failed and not self._enforces(name, guard, unavailable(), request, token):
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
        refusal = self._revocations.refusal_of(token) if self._revocations and isinstance(token, Token) else None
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
