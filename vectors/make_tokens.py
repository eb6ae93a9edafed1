"""Prints tokens.json. Each run makes new keys, and discards their private halves."""

import base64
import hashlib
import hmac
import json
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

NOW = 1_800_000_000
APP = "ABCDE12345.com.example.app"
ANDROID = "android:com.example.app"
INSTANCE = "9f86d081884c7d659a2feaa0c55ad015"
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
ABSENT = object()

Json = dict[str, Any]
first, second, stranger = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def part(fields: Json) -> str:
    present = {name: value for name, value in fields.items() if value is not ABSENT}
    return encode(json.dumps(present, separators=(",", ":")).encode())


def jwk(key: ec.EllipticCurvePrivateKey, kid: str) -> Json:
    point = key.public_key().public_numbers()
    x, y = encode(point.x.to_bytes(32, "big")), encode(point.y.to_bytes(32, "big"))
    return {"kty": "EC", "crv": "P-256", "alg": "ES256", "use": "sig", "kid": kid, "x": x, "y": y}


def signature(text: str, key: ec.EllipticCurvePrivateKey = first) -> bytes:
    r, s = utils.decode_dss_signature(key.sign(text.encode(), ec.ECDSA(hashes.SHA256())))
    return r.to_bytes(32, "big") + s.to_bytes(32, "big")


def signed(text: str, key: ec.EllipticCurvePrivateKey = first) -> str:
    return f"{text}.{encode(signature(text, key))}"


def text(header: Json | None = None, **changes: object) -> str:
    claims = {
        "iss": "https://attest.example.com",
        "sub": INSTANCE,
        "aud": APP,
        "iat": NOW - 10,
        "exp": NOW + 3600,
        "jti": "A5b0mE3kQ0-2mZ7d1xXc4w",
        "kind": "production",
        "flags": [],
    }
    return part({"alg": "ES256", "typ": "hallmark+jwt", "kid": "first"} | (header or {})) + "." + part(claims | changes)


def token(header: Json | None = None, **changes: object) -> str:
    return signed(text(header, **changes))


def case(name: str, value: str, expect: Json, **verifier: object) -> Json:
    defaults = {"key_set": "two keys", "apps": [APP, ANDROID], "kinds": ["production"], "test_root": False, "now": NOW}
    return {"name": name, "expect": expect} | defaults | verifier | {"token": value}


def passes(**changes: object) -> Json:
    return {"instance_id": INSTANCE, "app_id": APP, "kind": "production", "flags": []} | changes


def accepted_tokens() -> list[Json]:
    raw = signature(text())
    while not set("+/") <= set(base64.b64encode(raw).decode()):
        raw = signature(text())
    other_s = (ORDER - int.from_bytes(raw[32:], "big")).to_bytes(32, "big")
    flags = ["signal:debugger", "risk_metric"]
    debug = token(aud=f"{APP}#debug", kind="debug")
    return [
        case("an iPhone's token", token(), passes()),
        case("an Android phone's token", token(aud=ANDROID), passes(app_id=ANDROID)),
        case("the second key", signed(text({"kid": "second"}), second), passes()),
        case("the typ JWT", token({"typ": "JWT"}), passes()),
        case("flags", token(flags=flags), passes(flags=flags)),
        case("an auth key", token(cnf={"jwk": jwk(stranger, "auth")}), passes()),
        case("unknown fields", token({"new": 1}, new={"a": ["é"]}), passes()),
        case("its last second", token(), passes(), now=NOW + 3599),
        case("a clock that is behind", token(), passes(), now=NOW - 600),
        case("a test token under a test root", token(aud=f"test:{APP}"), passes(), test_root=True),
        case("an accepted kind", debug, passes(kind="debug"), kinds=["production", "debug"]),
        case("a signature in padded standard base64", f"{text()}.{base64.b64encode(raw).decode()}", passes()),
        case("a signature with the other s", f"{text()}.{encode(raw[:32] + other_s)}", passes()),
        case("a key set with unusable keys too", token(), passes(), key_set="one usable key"),
    ]


def invalid_tokens() -> Json:
    good = token()
    head, claims, tail = good.split(".")
    hmac_text = text({"alg": "HS256"})
    public_bytes = json.dumps(jwk(first, "first")).encode()
    return {
        "junk": "junk",
        "two parts": text(),
        "four parts": f"{good}.{tail}",
        "three empty parts": "..",
        "an empty signature": f"{text()}.",
        "alg none": f"{text({'alg': 'none'})}.",
        "alg HS256": f"{hmac_text}.{encode(hmac.digest(public_bytes, hmac_text.encode(), hashlib.sha256))}",
        "alg ES384 over a good signature": token({"alg": "ES384"}),
        "no alg": token({"alg": ABSENT}),
        "a stranger's key": signed(text(), stranger),
        "a stranger's key in the header": signed(text({"jwk": jwk(stranger, "first")}), stranger),
        "the second key under the first kid": signed(text(), second),
        "an unknown kid": token({"kid": "third"}),
        "no kid": token({"kid": ABSENT}),
        "a kid that is a list": token({"kid": ["first"]}),
        "a kid that every JavaScript object has": token({"kid": "constructor"}),
        "no typ": token({"typ": ABSENT}),
        "a proof's typ": token({"typ": "dpop+jwt"}),
        "a typ that is a list": token({"typ": ["JWT"]}),
        "crit": token({"crit": ["exp"]}),
        "an empty crit": token({"crit": []}),
        "a header that is null": signed(f"{encode(b'null')}.{claims}"),
        "a header that is deeply nested": signed(f"{encode(b'[' * 2000)}.{claims}"),
        "a header that is not UTF-8": signed(f"{encode(bytes([255, 254]))}.{claims}"),
        "changed claims": f"{text(sub='0' * 32)}.{tail}",
        "a signature of zeros": f"{text()}.{encode(bytes(64))}",
        "a signature with r and s at the order": f"{text()}.{encode(ORDER.to_bytes(32, 'big') * 2)}",
        "a signature in DER": f"{text()}.{encode(first.sign(text().encode(), ec.ECDSA(hashes.SHA256())))}",
        "a signature cut short": good[:-2],
        "one more character": good + "A",
        "half of the padding": good + "=",
        "too much padding": good + "===",
        "a space in the signature": f"{good[:-8]} {good[-8:]}",
        "a line break at the end": good + "\n",
        "two line breaks at the end": good + "\r\n",
        "a letter that is not ASCII": good[:-1] + "é",
        "a Bearer prefix": f"Bearer {good}",
        "the header sent twice": f"{good}, {good}",
        "claims that are null": signed(f"{head}.{encode(b'null')}"),
        "claims that are a list": signed(f"{head}.{encode(b'[]')}"),
        **{f"no {name}": token(None, **{name: ABSENT}) for name in "iss sub aud iat exp jti kind flags".split()},
        "an exp that is text": token(exp=str(NOW + 3600)),
        "an exp with a fraction": token(exp=NOW + 3600.5),
        "an iat that is true": token(iat=True),
        "an aud that is a list": token(aud=[APP]),
        "a flag that is a number": token(flags=[1]),
        "a test token": token(aud=f"test:{APP}"),
        "a debug token with a production audience": token(kind="debug"),
        "a production token with a debug audience": token(aud=f"{APP}#debug"),
        "16 KiB exactly": "A" * 16384,
    }


def refused_tokens() -> list[Json]:
    invalid, expired = {"code": "token_invalid"}, {"code": "token_expired"}
    other = "ABCDE12345.com.example.other"
    return [
        *(case(name, value, invalid) for name, value in invalid_tokens().items()),
        case("a real token under a test root", token(), invalid, test_root=True),
        case("a kid whose key is unusable", token({"kid": "off the curve"}), invalid, key_set="one usable key"),
        case("forged and expired", signed(text(), stranger), invalid, now=NOW + 3600),
        case("the second of its expiry", token(), expired, now=NOW + 3600),
        case("expired, and for another app", token(aud=other), expired, now=NOW + 3600),
        case("another app", token(aud=other), {"code": "wrong_app"}),
        case("an app that extends ours", token(aud=f"{APP}.x"), {"code": "wrong_app"}),
        case("another app and kind", token(aud=f"{other}#debug", kind="debug"), {"code": "wrong_app"}),
        case("a debug token", token(aud=f"{APP}#debug", kind="debug"), {"code": "method_not_accepted"}),
        case("an unknown kind", token(aud=f"{APP}#new", kind="new"), {"code": "method_not_accepted"}),
        case("over 16 KiB", "A" * 16385, {"code": "too_large"}),
    ]


unusable = [
    {"kty": "RSA", "kid": "rsa", "n": "AQAB", "e": "AQAB"},
    jwk(first, "off the curve") | {"y": encode(bytes(31) + b"\x01")},
    jwk(first, "short") | {"x": "AQAB"},
    jwk(first, "another curve") | {"crv": "secp256k1"},
    {name: value for name, value in jwk(first, "").items() if name != "kid"},
    {"kid": 7},
    None,
]
vectors = {
    "key_sets": {
        "two keys": {"keys": [jwk(first, "first"), jwk(second, "second")]},
        "one usable key": {"keys": [*unusable, jwk(first, "first")]},
    },
    "unusable_key_sets": [{"keys": []}, {"keys": unusable}, {"keys": "first"}, {}, [], None],
    "tokens": accepted_tokens() + refused_tokens(),
}
print(json.dumps(vectors, indent=1))
