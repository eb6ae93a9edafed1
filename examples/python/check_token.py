"""A backend that checks Hallmark's tokens itself, with a stock JWT library: pip install 'pyjwt[crypto]'.

It is a model for languages that have no Hallmark library. In Python, use the one in backends/python.

Usage: python check_token.py SERVICE_URL AUDIENCE PORT
The audience is your App ID. Under a test root, put "test:" before it.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt

service, audience, port = sys.argv[1:]
keys = jwt.PyJWKClient(f"{service}/.well-known/jwks.json")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        token = self.headers.get("Hallmark-Token")
        if not token:
            return self.refuse(403, "token_missing", "renew")
        try:
            key = keys.get_signing_key_from_jwt(token).key
            claims = jwt.decode(token, key, algorithms=["ES256"], audience=audience)
        except jwt.PyJWKClientConnectionError:
            return self.refuse(503, "unavailable", "retry")
        except jwt.PyJWTError:
            return self.refuse(403, "token_invalid", "renew")
        self.reply(200, {"instance": claims["sub"], "flags": claims["flags"]}, {})

    def refuse(self, status: int, code: str, action: str) -> None:
        # On "renew" the SDK gets a new token, and sends the request once more.
        self.reply(status, {"code": code}, {"Hallmark-Error": code, "Hallmark-Action": action})

    def reply(self, status: int, body: dict[str, object], headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
