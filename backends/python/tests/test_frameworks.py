"""What is particular to one framework, through its own test client."""

from typing import Annotated

import flask
import pytest
from fastapi import Depends, FastAPI, Form, WebSocket
from fastapi.testclient import TestClient
from hallmark import Refusal, Verdict
from hallmark.asgi import GuardMiddleware, verdict_of
from hallmark.fastapi import Hallmark as FastAPIHallmark
from hallmark.flask import Hallmark as FlaskHallmark
from hallmark.testing import stub
from starlette.testclient import WebSocketDenialResponse
from support import APPS, GUARDS, SETTINGS

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}

hallmark = FastAPIHallmark(**SETTINGS)
Paying = Annotated[Verdict, Depends(hallmark.guard("pay"))]
app, inner = FastAPI(), FastAPI()
app.mount("/inner", GuardMiddleware(inner, hallmark, "pay"))
client = TestClient(app)


@app.post("/json", dependencies=[Depends(hallmark.guard("pay"))])
def parsed(verdict: Paying, body: dict):
    return [verdict.app_id, body]


@app.post("/form")
def form(verdict: Paying, amount: Annotated[int, Form()]):
    return amount


@inner.post("/form")
def inner_form(amount: Annotated[int, Form()]):
    return amount


@inner.websocket("/socket")
async def socket(websocket: WebSocket):
    await websocket.accept()
    await websocket.send_text(verdict_of(websocket.scope).instance_id)


def test_fastapi_parses_json_and_the_middleware_guards_a_form(hallmark_service, caplog):
    phone = hallmark_service(hallmark, GUARDS).iphone()

    def post(path, signed_body, body, content_type):
        headers = phone.headers("POST", f"http://testserver{path}", signed_body, "assertion")
        return client.post(path, content=body, headers=headers | content_type)

    assert post("/json", b'{"a": 5}', b'{"a": 5}', JSON).json() == [APPS[0], {"a": 5}]
    assert post("/inner/form", b"amount=5", b"amount=5", FORM).json() == 5
    assert post("/form", b"", b"amount=500", FORM).headers["Hallmark-Error"] == "unavailable"
    assert "was read before the guard" in caplog.text


def test_the_middleware_guards_the_opening_of_a_websocket(hallmark_service):
    phone = hallmark_service(hallmark, GUARDS).iphone()
    headers = phone.headers("GET", "wss://testserver/inner/socket", level="assertion")
    with client.websocket_connect("/inner/socket", headers=dict(headers)) as websocket:
        assert websocket.receive_text() == phone.instance_id
    with pytest.raises(WebSocketDenialResponse) as denial, client.websocket_connect("/inner/socket", headers=headers):
        pass
    assert denial.value.headers["Hallmark-Error"] == "replayed"


@pytest.mark.parametrize(
    ("earlier", "signed_body", "expected"),
    [
        (lambda: None, b"amount=500", "500"),
        (lambda: flask.request.get_data(), b"amount=500", "500"),
        (lambda: flask.request.get_data(), b"", "request_mismatch"),
        (lambda: flask.request.form, b"", "unavailable"),
    ],
)
def test_flask_never_gives_its_view_a_form_that_the_guard_did_not_see(hallmark_service, earlier, signed_body, expected):
    hallmark, app = FlaskHallmark(**SETTINGS), flask.Flask(__name__)
    app.before_request(lambda: [earlier(), None][1])
    app.post("/")(hallmark.guard("pay")(lambda: flask.request.form["amount"]))
    headers = hallmark_service(hallmark, GUARDS).iphone().headers("POST", "http://localhost/", signed_body, "assertion")
    response = app.test_client().post("/", data=b"amount=500", headers=headers | FORM)
    assert response.headers.get("Hallmark-Error", response.text) == expected


def test_the_helper_gives_a_revoked_phone_and_an_expired_token(hallmark_service):
    service = hallmark_service(hallmark, {"pay": "proof"})
    revoked, expired = service.android(), service.iphone()
    revoked.revoke()
    expired.expire_token()
    for phone, code in [(revoked, "revoked"), (expired, "token_expired")]:
        headers = phone.headers("POST", "http://testserver/json", b"{}", "proof")
        assert client.post("/json", content=b"{}", headers=headers | JSON).headers["Hallmark-Error"] == code


def test_the_stub_needs_no_binary(monkeypatch, hallmark_service):
    monkeypatch.setenv("HALLMARK_BINARY", "absent")
    with stub(hallmark):
        assert client.post("/json", json={}).json() == [APPS[0], {}]
    with stub(hallmark, Refusal("rate_limited")):
        response = client.post("/json", json={})
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    with pytest.raises(RuntimeError, match="set HALLMARK_BINARY"):
        hallmark_service(hallmark)
