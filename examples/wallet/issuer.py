"""A small OAuth server that gives an access token only to an attested wallet.

It uses PyJWT, Flask and httpx, and nothing of Hallmark's. Usage: issuer.py PORT HALLMARK_URL CLIENT_ID
"""

import secrets
import sys
import threading
import time
import zlib
from typing import Any

import httpx
import jwt
from flask import Flask, request
from flask.typing import ResponseReturnValue
from jwt.utils import base64url_decode

PORT, HALLMARK_URL, CLIENT_ID = int(sys.argv[1]), sys.argv[2].rstrip("/"), sys.argv[3]
ISSUER = f"http://127.0.0.1:{PORT}"
CHALLENGE_SECONDS = 300
CHALLENGE_LIMIT = 100_000
LIST_BYTES_LIMIT = 1 << 20

Claims = dict[str, Any]

app = Flask(__name__)
hallmark_keys = jwt.PyJWKClient(f"{HALLMARK_URL}/.well-known/jwks.json")
# A server with several processes keeps these in its database. They are in order of expiry.
unused_challenges: dict[str, float] = {}
lock = threading.Lock()


class Refusal(Exception):
    def __init__(self, error: str, description: str) -> None:
        self.error = error
        self.description = description


def invalid(description: str) -> Refusal:
    return Refusal("invalid_client_attestation", description)


def verify(text: str, media_type: str, key: jwt.PyJWK, required: list[str], audience: str | None = None) -> Claims:
    if jwt.get_unverified_header(text).get("typ") != media_type:
        raise invalid(f"A JWT's typ is not {media_type}.")
    return jwt.decode(text, key, algorithms=["ES256"], audience=audience, leeway=5, options={"require": required})


def verify_hallmarks(text: str, media_type: str, subject: str, required: list[str]) -> Claims:
    key = hallmark_keys.get_signing_key_from_jwt(text)
    claims = verify(text, media_type, key, ["sub", "exp", *required])
    if claims["sub"] != subject:
        raise invalid(f"A JWT's sub is not {subject}.")
    return claims


def new_challenge() -> str:
    challenge = secrets.token_urlsafe()
    with lock:
        if len(unused_challenges) >= CHALLENGE_LIMIT:
            del unused_challenges[next(iter(unused_challenges))]
        unused_challenges[challenge] = time.monotonic() + CHALLENGE_SECONDS
    return challenge


def use_challenge(challenge: object) -> None:
    """Each challenge works once, which is what stops a replay."""
    with lock:
        expiry = unused_challenges.pop(str(challenge), None)
    if expiry is None or expiry < time.monotonic():
        raise Refusal("use_attestation_challenge", "The proof has no challenge, or one that is used or expired.")


def is_revoked(uri: str, index: int) -> bool:
    """A busy server caches each list for the seconds in its `ttl`."""
    reply = httpx.get(uri, headers={"Accept": "application/statuslist+jwt"}).raise_for_status()
    status_list = verify_hallmarks(reply.text, "statuslist+jwt", uri, ["status_list"])["status_list"]
    bits = zlib.decompressobj().decompress(base64url_decode(status_list["lst"]), LIST_BYTES_LIMIT)
    if status_list["bits"] != 1 or index >= 8 * len(bits):
        raise invalid("The status list has no such entry.")
    return bits[index // 8] >> index % 8 & 1 == 1


def authenticate_wallet() -> None:
    text = request.headers.get("OAuth-Client-Attestation", "")
    attestation = verify_hallmarks(text, "oauth-client-attestation+jwt", CLIENT_ID, ["cnf", "status"])
    wallet_key = jwt.PyJWK(attestation["cnf"]["jwk"], "ES256")
    text = request.headers.get("OAuth-Client-Attestation-PoP", "")
    proof = verify(text, "oauth-client-attestation-pop+jwt", wallet_key, ["jti", "iat"], audience=ISSUER)
    use_challenge(proof.get("challenge"))
    entry = attestation["status"]["status_list"]
    if is_revoked(entry["uri"], entry["idx"]):
        raise invalid("The wallet is revoked.")


def refuse(refusal: Refusal) -> ResponseReturnValue:
    status = 400 if refusal.error == "use_attestation_challenge" else 401
    body = {"error": refusal.error, "error_description": refusal.description}
    return body, status, {"OAuth-Client-Attestation-Challenge": new_challenge()}


@app.post("/challenge")
def challenge() -> ResponseReturnValue:
    return {"attestation_challenge": new_challenge()}, {"Cache-Control": "no-store"}


@app.post("/token")
def token() -> ResponseReturnValue:
    try:
        authenticate_wallet()
    except (httpx.HTTPError, jwt.PyJWKClientConnectionError):
        return {"error": "temporarily_unavailable"}, 503
    except jwt.PyJWTError as error:
        return refuse(invalid(str(error)))
    except Refusal as refusal:
        return refuse(refusal)
    return {"access_token": secrets.token_urlsafe(), "token_type": "Bearer"}, {"Cache-Control": "no-store"}


app.run("127.0.0.1", PORT)
