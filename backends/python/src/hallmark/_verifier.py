"""Asks `/v1/verify` about a request."""

import hashlib
import json
import re
from typing import NamedTuple

from ._background import Pending, Workers
from ._enforcement import parse_address
from ._request import Request, account_of, whole_url
from ._service import Reply, Service
from ._settings import Settings
from ._verdict import Refusal, Verdict

_FORWARDED_HEADERS = ("traceparent", "hallmark-unavailable")
_PLAIN_VALUE = re.compile(r"[!-~]{1,256}")
# This is well under the service's limit on a body, so no client can provoke a reply that looks like our own fault.
_QUESTION_LIMIT = 64 * 1024


class Answer(NamedTuple):
    result: Verdict | Refusal
    is_enforced: bool


class Verifier:
    def __init__(self, url: str, settings: Settings) -> None:
        self._service = Service(url, settings.key, settings.timeout)
        self._timeout = settings.timeout
        self._workers = Workers()

    def ask(self, guard: str, request: Request, body: bytes | None) -> Pending[Answer]:
        """`body` is None if nothing was signed."""
        address = parse_address(request.address)
        question = {
            "method": request.method,
            "url": whole_url(request),
            "body_sha256": None if body is None else hashlib.sha256(body).hexdigest(),
            "token": request.header("hallmark-token"),
            "proof": request.header("hallmark-proof"),
            "assertion": request.header("hallmark-assertion"),
            "account": account_of(request),
            "address": address and str(address),
        }
        content = json.dumps(question).encode()
        if len(content) > _QUESTION_LIMIT:
            raise Refusal("too_large", f"The request's URL and evidence are over {_QUESTION_LIMIT} bytes long.")
        values = {name: request.header(name) or "" for name in _FORWARDED_HEADERS}
        headers = {name: value for name, value in values.items() if _PLAIN_VALUE.fullmatch(value)}
        path = f"/v1/verify/{guard}"
        return self._workers.submit(lambda: _read(self._service.post(path, content, headers), path), self._timeout)

    def close(self) -> None:
        self._workers.close()


def _read(reply: Reply, path: str) -> Answer:
    # A reply with no mode is about this backend, such as a 401 for its key. The app must not see it.
    mode = reply.headers["Hallmark-Mode"]
    if mode is None:
        raise reply.unexpected(path)
    fields = reply.json
    if reply.status == 200:
        known = {"install_age": fields.get("install_age"), "risk_metric": fields.get("risk_metric")}
        verdict = Verdict(fields["instance_id"], fields["app_id"], fields["kind"], tuple(fields["flags"]), **known)
        return Answer(verdict, False)
    refusal = Refusal(fields["code"], fields["detail"])
    refusal.status = 503 if reply.status >= 500 else reply.status
    refusal.action = fields["action"]
    refusal.retry_after = reply.headers["Retry-After"]
    refusal.request_id = reply.headers["Hallmark-Request-ID"]
    return Answer(refusal, mode != "observe")
