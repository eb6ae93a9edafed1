"""Each adapter in its framework, under a real server, against the real service."""

import hashlib
import http.client
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hallmark import Hallmark
from hallmark.testing import Service
from support import APPS, GUARDS, SETTINGS

GUNICORN = "gunicorn --preload --workers 2 --no-control-socket --log-level error --bind fd://{fd} apps:{app}()"
UVICORN = "uvicorn --log-level error --fd {fd} --factory apps:{app}"
SERVERS = {
    "fastapi_app": UVICORN,
    "starlette_app": UVICORN,
    "django_asgi_app": UVICORN,
    "django_wsgi_app": GUNICORN,
    "flask_app": GUNICORN,
}
MAX_BODY = 100_000
BODY = bytes(range(256)) * 300


@pytest.fixture(scope="module")
def service():
    with Service(Hallmark(**SETTINGS), GUARDS) as service:
        service.apply_policy("{ guards: { proof: { mode: 'observe' } } }")
        yield service


@pytest.fixture(scope="module")
def phone(service):
    return service.android(account="user-7")


@pytest.fixture(scope="module", params=SERVERS)
def post(request, service):
    key = service.run("keys", "create", request.param)
    settings = {"url": service.url, "apps": APPS, "private_url": service.private_url, "key": key}
    variables = os.environ | {"TEST_SETTINGS": json.dumps(settings | {"test_root": True, "max_body": MAX_BODY})}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [
            sys.executable,
            "-m",
            *SERVERS[request.param].format(fd=listener.fileno(), app=request.param).split(),
        ]

        def post(target, headers, body=b""):
            connection = http.client.HTTPConnection(*listener.getsockname(), timeout=30)
            connection.request("POST", target, body, {"Host": "api.example.com"} | headers)
            response = connection.getresponse()
            content = json.loads(response.read())
            connection.close()
            if response.status == 200:
                return content
            return f"{response.status} {response.headers['Hallmark-Error']} {response.headers['Hallmark-Action']}"

        post.reads_chunks = request.param != "django_wsgi_app"
        with subprocess.Popen(
            command, cwd=Path(__file__).parent, env=variables, pass_fds=[listener.fileno()]
        ) as server:
            yield post
            server.terminate()


def signed(phone, target, level, body=b""):
    return phone.headers("POST", f"https://api.example.com{target}", body, level)


def passed(phone, body):
    return {"instance": phone.instance_id, "observed": None, "body": hashlib.sha256(body).hexdigest()}


@pytest.mark.parametrize(("guard", "level"), GUARDS.items())
def test_the_handler_gets_the_verdict_and_the_body(post, phone, guard, level):
    target = f"/{guard}/a%2Fb/caf%C3%A9?q=%41+b&r='[]'"
    assert post(target, signed(phone, target, level, BODY), BODY) == passed(phone, BODY)


def test_refusals_have_the_status_and_headers_that_the_sdks_act_on(post, phone):
    headers = signed(phone, "/pay/a", "assertion", b"5")
    assert post("/api/a", {}) == "403 token_missing renew"
    assert post("/pay/a", headers, b"500") == "403 request_mismatch stop"
    assert post("/api/a", headers | {"Account": "user-8"}) == "403 account_mismatch stop"
    assert post("/pay/a", headers | {"Account": "user-7"}, b"5") == passed(phone, b"5")
    assert post("/pay/a", headers, b"5") == "403 replayed stop"


def test_a_body_over_the_limit_is_refused_or_else_reaches_the_handler_whole(post, phone):
    body = bytes(MAX_BODY + 1)
    assert post("/pay/a", signed(phone, "/pay/a", "assertion", body), body) == "413 too_large stop"
    observed = post("/proof/a", signed(phone, "/proof/a", "proof", BODY * 4), BODY * 4)
    assert observed == passed(phone, BODY * 4) | {"instance": None, "observed": "too_large"}


def test_a_chunked_body_is_checked_as_the_handler_reads_it(post, phone):
    # Under WSGI, Django gives its views an empty body in place of a chunked one.
    expected = passed(phone, BODY) if post.reads_chunks else "403 request_mismatch stop"
    assert post("/pay/a", signed(phone, "/pay/a", "assertion", BODY), iter([BODY[:9], BODY[9:]])) == expected
