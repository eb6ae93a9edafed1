"""Checks the signature and the form of tokens. `vectors/tokens.json` holds the expected results."""

import binascii
import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ec import ECDSA, EllipticCurvePublicKey
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed, encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from jwt import PyJWTError
from jwt.algorithms import ECAlgorithm

from ._verdict import Refusal, Verdict

TOKEN_LIMIT = 16 * 1024
CACHED_TOKENS = 10_000

_ES256 = ECDSA(Prehashed(SHA256()))
_TO_STANDARD_BASE64 = bytes.maketrans(b"-_", b"+/")
_CLAIMS = itemgetter("sub", "aud", "kind", "flags", "iat", "exp", "iss", "jti")
_CLAIM_TYPES = [str, str, str, list, int, int, str, str]
_JSON = json.JSONDecoder()


@dataclass(slots=True)
class Token:
    """A token that the service signed. It may have expired."""

    verdict: Verdict
    issued_at: int
    expires_at: int

    @property
    def instance_id(self) -> str | None:
        """None for the kinds whose subject is no enrolled instance."""
        return None if self.verdict.kind in ("debug", "device_check") else self.verdict.instance_id

    def accepted(self, apps: Collection[str], kinds: Collection[str], now: float) -> Verdict:
        if now >= self.expires_at:
            raise Refusal("token_expired", "The token has expired. Get a new one.")
        require_app(self.verdict, apps)
        if self.verdict.kind not in kinds:
            raise Refusal("method_not_accepted", f"A token of the kind {self.verdict.kind} is not accepted here.")
        return self.verdict


def require_app(verdict: Verdict, apps: Collection[str]) -> None:
    if verdict.app_id not in apps:
        raise Refusal("wrong_app", f"The evidence is for {verdict.app_id}, which is not accepted here.")


class UnknownKey(Refusal):
    def __init__(self) -> None:
        super().__init__("token_invalid", "The token is not signed by any of the service's keys.")


class KeySet:
    """The service's public keys, and a cache of the tokens that they have verified."""

    def __init__(self, document: object, test_root: bool) -> None:
        self.document = document
        self._audience_prefix = "test:" if test_root else ""
        listed = document.get("keys", []) if isinstance(document, dict) else []
        self._keys = {jwk["kid"]: key for jwk in listed if (key := _public_key(jwk))}
        if not self._keys:
            raise ValueError("The key set has no P-256 key with a kid.")
        self.key_ids = set(self._keys)
        # These caches hold no refusals.
        self.authenticate = lru_cache(CACHED_TOKENS)(self._authenticate)
        self._key_for_header = lru_cache(32)(self._find_key)

    def _authenticate(self, text: str) -> Token:
        if len(text) > TOKEN_LIMIT:
            raise Refusal("too_large", f"The token is over {TOKEN_LIMIT} bytes long.")
        try:
            header, claims, signature = text.encode().split(b".", 3)
            _verify(self._key_for_header(header), _decode(signature), header + b"." + claims)
            return self._read_claims(_decode_object(claims))
        except InvalidSignature:
            raise _invalid("is not signed by any of the service's keys") from None
        except (ValueError, RecursionError):
            raise _invalid("is not a compact JWS") from None

    def _find_key(self, encoded_header: bytes) -> EllipticCurvePublicKey:
        header = _decode_object(encoded_header)
        if header.get("alg") != "ES256":
            raise _invalid("must have the alg ES256")
        if header.get("typ") not in ("hallmark+jwt", "JWT"):
            raise _invalid("must have the typ hallmark+jwt or JWT")
        if header.get("crit") is not None:
            raise _invalid("must not have crit")
        if not isinstance(header.get("kid"), str):
            raise _invalid("has no kid")
        if header["kid"] not in self._keys:
            raise UnknownKey()
        return self._keys[header["kid"]]

    def _read_claims(self, claims: dict[str, Any]) -> Token:
        try:
            subject, audience, kind, flags, issued_at, expires_at, _, _ = values = _CLAIMS(claims)
        except KeyError as missing:
            raise _invalid(f"has no {missing}") from None
        if [*map(type, values)] != _CLAIM_TYPES:
            raise _invalid("has a claim of the wrong type")
        for flag in flags:
            if not isinstance(flag, str):
                raise _invalid("has no valid flags")
        app_id = audience.removeprefix("test:").partition("#")[0]
        if audience != self._audience_prefix + app_id + ("" if kind == "production" else f"#{kind}"):
            raise _invalid(f"has the audience {audience}, which does not fit its kind or the setting test_root")
        return Token(Verdict(subject, app_id, kind, tuple(flags)), issued_at, expires_at)


def _invalid(fault: str) -> Refusal:
    return Refusal("token_invalid", f"The token {fault}.")


def _verify(key: EllipticCurvePublicKey, signature: bytes, signed: bytes) -> None:
    """This uses PyJWT's cryptography directly, because `jwt.decode` would double the cost of a check."""
    if len(signature) != 64:
        raise InvalidSignature()
    der = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    key.verify(der, hashlib.sha256(signed).digest(), _ES256)


def _decode(part: bytes) -> bytes:
    """Reads either base64 alphabet, with all of its padding or none."""
    bare = part.rstrip(b"=")
    padded = bare + b"=" * (-len(bare) % 4)
    if part not in (bare, padded):
        raise ValueError("The padding is wrong.")
    return binascii.a2b_base64(padded.translate(_TO_STANDARD_BASE64), strict_mode=True)


def _decode_object(part: bytes) -> dict[str, Any]:
    # This is quicker than json.loads, which finds the white space with regular expressions.
    text = _decode(part).decode().strip(" \t\r\n")
    value, end = _JSON.raw_decode(text)
    if end != len(text) or not isinstance(value, dict):
        raise ValueError("The part is not a JSON object.")
    return value


def _public_key(jwk: dict[str, Any]) -> EllipticCurvePublicKey | None:
    """Returns None for any other sort of key, which RFC 7517 says to skip."""
    try:
        key = ECAlgorithm.from_jwk(jwk) if jwk["crv"] == "P-256" and isinstance(jwk["kid"], str) else None
    except (PyJWTError, KeyError, TypeError, ValueError):
        return None
    return key if isinstance(key, EllipticCurvePublicKey) else None
