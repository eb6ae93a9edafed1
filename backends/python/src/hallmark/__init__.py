"""Checks that a request comes from your genuine app on a genuine phone.

Import `Hallmark` from `hallmark.fastapi`, `hallmark.django` or `hallmark.flask` to get that framework's `guard`.
"""

from ._client import Hallmark
from ._request import Request
from ._service import ServiceError
from ._verdict import Refusal, Verdict

__all__ = ["Hallmark", "Refusal", "Request", "ServiceError", "Verdict"]
