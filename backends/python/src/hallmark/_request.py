"""What a check needs to know about a request."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote
from uuid import UUID

from ._verdict import Refusal, Verdict

AccountID = str | int | UUID | None

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)


@dataclass(slots=True)
class Request:
    """A request to your API, without its body."""

    method: str
    host: str
    target: str
    """The path and the query as they arrived, not decoded."""
    header: Callable[[str], str | None]
    """Returns a header's value, given its name in lower case."""
    address: str | None = None
    """The client's IP address."""
    account: AccountID = None
    """Your opaque ID for the signed-in user."""
    verdicts: dict[object, Verdict] | None = None
    """Give the same dictionary to each check of one request. A second check would otherwise be a replay."""


def account_of(request: Request) -> str | None:
    if request.account is None:
        return None
    if not isinstance(request.account, str | int | UUID):
        raise TypeError(f"An account must be a str, an int or a UUID, not a {type(request.account).__name__}.")
    return str(request.account) or None


def whole_url(request: Request) -> str:
    # A client chooses the host, and could otherwise move part of the signed path into it.
    if not _HOST.fullmatch(request.host):
        raise Refusal("request_mismatch", "The request's Host header is not a host name.")
    if not request.target.startswith("/"):
        raise Refusal("request_mismatch", "The request's path does not start with a slash.")
    return f"https://{request.host}{request.target}"


def _raw_target(routed_path: str, raw_path: bytes, query: bytes) -> str:
    """Only the raw path tells `%2F` from `/`. It is used unless the server omits it, or routes by another path."""
    path = raw_path if unquote(raw_path) == routed_path else quote(routed_path).encode()
    return (path + b"?" + query).decode(errors="replace")


def wsgi_target(routed_path: str, environ: Mapping[str, Any]) -> str:
    uri = environ.get("RAW_URI") or environ.get("REQUEST_URI", "")
    query = environ.get("QUERY_STRING", "")
    return _raw_target(routed_path, uri.partition("?")[0].encode("latin-1"), query.encode("latin-1"))


def asgi_target(scope: Mapping[str, Any]) -> str:
    raw_path = scope.get("raw_path") or b""
    return _raw_target(scope["path"], raw_path.partition(b"?")[0], scope.get("query_string", b""))


def body_too_large(limit: int) -> Refusal:
    return Refusal("too_large", f"A signed request's body may have {limit} bytes at most.")


class BodyAlreadyRead(Exception):
    """The handler would get a body that the guard cannot see."""

    def __init__(self) -> None:
        super().__init__("The request's body was read before the guard ran. Put the guard before whatever reads it.")
