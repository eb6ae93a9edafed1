"""One suite for every library's example/run. The libraries poll in real time, so some tests wait for them."""

import base64
import hashlib
import json
import signal
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ANDROID, APPLE, HOST, LANGUAGES, OTHER, Phone, eventually

LEVELS = ["token", "proof", "assertion"]
BODY = bytes(range(256)) * 100
UNAVAILABLE = "503 unavailable retry"
OBSERVE = {"mode": "observe"}


def expect_from_all(backends, expected, target, headers=dict, seconds=0, **options):
    """`headers` is called for each request, because evidence passes only once."""

    def read():
        return {language: backend.outcome(target, headers(), **options) for language, backend in backends.items()}

    eventually(read, dict.fromkeys(LANGUAGES, expected), seconds)


def with_token(token):
    return lambda: {"Hallmark-Token": token}


def bucket(sender):
    return int.from_bytes(hashlib.sha256(sender).digest()[:4], "big") % 100


@pytest.fixture
def policy(service, backends):
    yield service.apply
    service.apply({})
    # A probe that has a bucket shows when each library enforces everything again.
    expect_from_all(backends, "403 token_missing renew", "/token", seconds=5, source=address_in(lambda b: b == 99))


def address_in(is_wanted):
    hosts = ((high, low) for high in range(256) for low in range(1, 255))
    return next(f"127.0.{high}.{low}" for high, low in hosts if is_wanted(bucket(bytes([127, 0, high, low]))))


@pytest.mark.parametrize("app", [APPLE, ANDROID])
def test_each_platform_passes_each_level_and_signed_requests_pass_once(service, backend, app):
    phone = Phone(service, app)
    for level in LEVELS:
        target = f"/{level}?q=%41+b%2F&r='[]'"
        headers = phone.headers(level, BODY, target)
        assert backend.outcome(target, headers, BODY) == phone.id
        assert backend.outcome(target, headers, BODY) == (phone.id if level == "token" else "403 replayed stop")


@pytest.mark.parametrize("level", ["proof", "assertion"])
def test_evidence_for_another_request_is_refused(backend, phone, level):
    mismatch, headers = "403 request_mismatch stop", phone.headers(level, b"5")
    assert backend.outcome(f"/{level}", headers, b"500") == mismatch
    assert backend.outcome(f"/{level}?a", headers, b"5") == mismatch
    assert backend.outcome(f"/{level}", headers | {"Host": "other.example.com"}, b"5") == mismatch
    assert backend.outcome(f"/{level}", phone.headers("token"), b"5") == "403 evidence_missing stop"
    assert backend.outcome(f"/{level}", headers, b"5") == phone.id


@pytest.mark.parametrize("language", ["python", "node"])
def test_a_host_header_cannot_hold_part_of_the_signed_path(backends, phone, language):
    """Go's server refuses such a header by itself."""
    headers = phone.headers("proof", target="/v1/proof") | {"Host": f"{HOST}/v1"}
    assert backends[language].outcome("/proof", headers) == "403 request_mismatch stop"


def test_bad_tokens_get_the_same_refusal_offline_as_from_the_service(service, backend, phone):
    stranger, developer = Phone(service, OTHER), Phone(service, APPLE, "--environment", "development")
    expired = Phone(service)
    expired.token = service.run("emulate", "expire", expired.token, "--test-root", "root.pem")
    phone.token = phone.token.rpartition(".")[0] + "." + stranger.token.rpartition(".")[2]
    for level in ("token", "proof"):
        assert backend.outcome(f"/{level}", {}) == "403 token_missing renew"
        assert backend.outcome(f"/{level}", phone.headers(level)) == "403 token_invalid renew"
        assert backend.outcome(f"/{level}", expired.headers(level)) == "403 token_expired renew"
        assert backend.outcome(f"/{level}", stranger.headers(level)) == "403 wrong_app stop"
        assert backend.outcome(f"/{level}", developer.headers(level)) == "403 method_not_accepted stop"


def test_a_kind_that_the_guard_accepts_passes(service, backends):
    secret = service.run("keys", "create", "simulator", "--role", "debug", "--app", APPLE)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{service.port}/v1/debug", json.dumps({"secret": secret}).encode()) as reply:
        grant = json.load(reply)
    expect_from_all(backends, grant["instance_id"], "/token", with_token(grant["token"]))


def test_the_first_account_ties_the_install(backend, phone):
    for account, expected in [("é7", phone.id), ("8", "403 account_mismatch stop"), ("é7", phone.id)]:
        assert backend.outcome("/assertion", phone.headers("assertion") | {"Example-Account": account}) == expected


def test_a_body_over_the_limit_is_refused(backend, phone):
    body = bytes(1024 * 1024 + 1)
    assert backend.outcome("/proof", phone.headers("proof", body[1:]), body[1:]) == phone.id
    assert backend.outcome("/proof", phone.headers("proof", body), body) == "413 too_large stop"


def test_a_refusal_leads_to_its_line_in_the_services_log(service, backend):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    reply, _ = backend.send("/proof", {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}, source="127.0.0.9")

    def logged():
        lines = (service.folder / "log").read_text().split("\n")[:-1]
        found = [json.loads(line) for line in lines if reply.headers["Hallmark-Request-ID"] in line]
        return [(line["trace_id"], line["address"]) for line in found]

    eventually(logged, [(trace, "127.0.0.9")], 5)


def test_tokens_make_no_call_and_proofs_share_connections(backend, phone):
    before = len(backend.calls_to("/v1/verify"))
    assert {backend.outcome("/token", {"Hallmark-Token": phone.token}) for _ in range(20)} == {phone.id}
    assert len(backend.calls_to("/v1/verify")) == before
    assert {backend.outcome("/proof", phone.headers("proof")) for _ in range(10)} == {phone.id}
    ports = backend.calls_to("/v1/verify")[before:]
    assert len(ports) == 10
    assert len(set(ports)) <= 4


def test_a_revocation_and_a_deletion_arrive_within_five_seconds(service, backends):
    for command, refusal in [("revoke", "403 revoked stop"), ("delete", "403 unknown_instance renew")]:
        phone = Phone(service, ANDROID)
        expect_from_all(backends, phone.id, "/token", with_token(phone.token))
        service.run("instances", command, phone.id)
        expect_from_all(backends, refusal, "/token", with_token(phone.token), seconds=5)


def test_a_slow_service_still_brings_revocations(service, backends, phone):
    for backend in backends.values():
        backend.private.delay = 1.2
    service.run("instances", "revoke", phone.id)
    try:
        expect_from_all(backends, "403 revoked stop", "/token", with_token(phone.token), seconds=8)
    finally:
        for backend in backends.values():
            backend.private.delay = 0


def test_polling_goes_on_with_no_request(backends):
    before = {backend: len(backend.calls_to("/v1/revocations")) for backend in backends.values()}
    eventually(lambda: all(len(each.calls_to("/v1/revocations")) > count for each, count in before.items()), True, 5)


def test_observing_arrives_within_five_seconds_and_spares_no_ban(service, backends, policy, phone):
    service.run("instances", "revoke", phone.id)
    policy({"token": OBSERVE, "proof": OBSERVE})
    expect_from_all(backends, "observed token_missing", "/token", seconds=5)
    expect_from_all(backends, "observed token_missing", "/proof")
    expect_from_all(backends, "observed too_large", "/proof", lambda: {"Hallmark-Proof": "a"}, body=bytes(3_000_000))
    for level in ("token", "proof"):
        expect_from_all(backends, "403 revoked stop", f"/{level}", with_token(phone.token), seconds=5)


def test_enforcing_by_degrees_picks_the_same_senders_as_the_service(service, backends, policy):
    phone = next(each for each in iter(lambda: Phone(service), None) if 0 < bucket(bytes.fromhex(each.id)) < 99)
    expired = with_token(service.run("emulate", "expire", phone.token, "--test-root", "root.pem"))
    percent = bucket(bytes.fromhex(phone.id))
    picked, spared = address_in(lambda b: b < percent), address_in(lambda b: b == percent)
    rule = {"enforce_percent": percent, "enforce_only": ["token_missing", "token_expired"]}
    policy({"token": rule, "proof": rule})
    for target in ("/token", "/proof"):
        expect_from_all(backends, "observed token_missing", target, seconds=5, source=spared)
        expect_from_all(backends, "403 token_missing renew", target, source=picked)
        expect_from_all(backends, "observed token_invalid", target, with_token("junk"), source=picked)
        expect_from_all(backends, "observed token_expired", target, expired, source=picked)


def test_unknown_kids_cause_no_flood_and_do_not_delay_the_replacement_of_a_leaked_key(service, backends, phone):
    headers = [json.dumps({"alg": "ES256", "typ": "JWT", "kid": str(kid)}).encode() for kid in range(200)]
    tokens = [{"Hallmark-Token": base64.b64encode(header).decode() + ".AA.AA"} for header in headers]
    for backend in backends.values():
        before = len(backend.calls_to("/.well-known"))
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(backend.outcome, ["/token"] * 200, tokens)) == {"403 token_invalid renew"}
        assert len(backend.calls_to("/.well-known")) - before <= 2
    service.run("rotate", "signing-key", "--leaked")
    expect_from_all(backends, "403 token_invalid renew", "/token", with_token(phone.token), seconds=5)
    fresh = Phone(service)
    expect_from_all(backends, fresh.id, "/token", with_token(fresh.token))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_with_the_service_down_tokens_pass_observers_stay_open_and_the_rest_get_503(
    service, backends, policy, phone, fault
):
    policy({"token": OBSERVE, "assertion": OBSERVE})
    expect_from_all(backends, "observed token_missing", "/token", seconds=5)
    proof, assertion = phone.headers("proof"), phone.headers("assertion")
    service.process.send_signal(fault)
    try:
        expect_from_all(backends, UNAVAILABLE, "/proof", lambda: proof)
        expect_from_all(backends, "observed unavailable", "/assertion", lambda: assertion)
        expect_from_all(backends, phone.id, "/token", with_token(phone.token))
    finally:
        service.stop()
        service.start()
    expect_from_all(backends, phone.id, "/proof", lambda: phone.headers("proof"), seconds=5)


def test_a_wrong_backend_key_is_503_and_only_the_log_names_it(service, backends, phone):
    """This test is last, because it revokes the examples' keys."""
    for language in LANGUAGES:
        service.run("keys", "revoke", language)
    expect_from_all(backends, UNAVAILABLE, "/proof", lambda: phone.headers("proof"))
    expect_from_all(backends, phone.id, "/token", with_token(phone.token))
    for backend in backends.values():
        reply, content = backend.send("/proof", phone.headers("proof"))
        assert reply.headers["Retry-After"] == "1"
        assert "key" not in json.dumps(content)
        assert "API key is wrong" in backend.log.read_text()
        assert backend.key not in backend.log.read_text()
