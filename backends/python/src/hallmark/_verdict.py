"""The two results of a check."""

import json
from dataclasses import dataclass

_STATUSES = {"malformed": 400, "too_large": 413, "rate_limited": 429, "unavailable": 503}
_ACTIONS = {
    "token_missing": "renew",
    "token_invalid": "renew",
    "token_expired": "renew",
    "proof_expired": "renew",
    "unknown_instance": "renew",
    "rate_limited": "retry",
    "unavailable": "retry",
}


class Refusal(Exception):
    """Why a request did not pass. Answer the app with `status`, `headers` and `body`."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.status = _STATUSES.get(code, 403)
        self.action = _ACTIONS.get(code, "stop")
        self.retry_after = "1" if self.action == "retry" else None
        self.request_id: str | None = None
        """Finds the line in the service's log, if the service made this refusal."""

    @property
    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/problem+json",
            "Cache-Control": "no-store",
            "Hallmark-Error": self.code,
            "Hallmark-Action": self.action,
            "Hallmark-Request-ID": self.request_id,
            "Retry-After": self.retry_after,
        }
        return {name: value for name, value in headers.items() if value is not None}

    @property
    def problem(self) -> dict[str, str | int]:
        return {"status": self.status, "code": self.code, "action": self.action, "detail": self.detail}

    @property
    def body(self) -> bytes:
        return json.dumps(self.problem).encode()


def unavailable() -> Refusal:
    """The app learns nothing about our own faults. Their causes go to the log."""
    return Refusal("unavailable", "The request cannot be checked just now. Try again shortly.")


@dataclass(frozen=True)
class Verdict:
    """What a handler learns about a request. If the guard only observed a refusal, only `refusal` is set."""

    instance_id: str | None = None
    app_id: str | None = None
    kind: str | None = None
    flags: tuple[str, ...] = ()
    refusal: Refusal | None = None
    install_age: int | None = None
    """The seconds since the instance enrolled. Only the service knows this and the risk metric."""
    risk_metric: int | None = None

    @property
    def valid(self) -> bool:
        return self.refusal is None
