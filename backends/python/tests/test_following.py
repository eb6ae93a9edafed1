"""The library against the real service, with a clock of the test's own. No timer fires, as in a frozen function."""

import asyncio
import dataclasses
import os
import threading
import time

import pytest
from hallmark import Hallmark, Refusal, Request, ServiceError, _background, _guards, _keys, _revocations
from hallmark._checker import Checker
from hallmark._service import Service as Listener
from support import APPS, GUARDS, SETTINGS, vectors

UNKNOWN_KID = vectors("tokens")["tokens"][0]["token"]


class Backend:
    def __init__(self, service, monkeypatch):
        self.service = service
        self.skew = 0
        self.calls = []
        self.is_cut_off = False
        self.gate = threading.Event()
        self.gate.set()
        self.hallmark = Hallmark(**SETTINGS)
        for module, name in [
            (_guards, "POLL_INTERVAL"),
            (_revocations, "POLL_INTERVAL"),
            (_keys, "INTERVAL"),
            (_background, "RETRY_INTERVAL"),
        ]:
            monkeypatch.setattr(module, name, 3600)
        call = Listener._call

        def watched(listener, method, path, *rest):
            if listener in self.listeners():
                self.calls.append(path.partition("?")[0])
                self.gate.wait()
                if self.is_cut_off is True or self.is_cut_off and path.startswith(self.is_cut_off):
                    raise ServiceError("The network is down.")
            return call(listener, method, path, *rest)

        monkeypatch.setattr(Listener, "_call", watched)
        self.start()

    def listeners(self):
        checker = self.hallmark._checker
        return [
            part._service for part in (checker._keys, checker._guards, checker._revocations, checker._verifier) if part
        ]

    def start(self, **changes):
        self.hallmark.close()
        settings = dataclasses.replace(self.service._hallmark._checker._settings, **changes)
        self.hallmark._checker = Checker(settings, lambda: time.time() + self.skew)

    def code(self, guard, headers, account=None):
        lower = {name.lower(): value for name, value in headers.items()}
        try:
            verdict = self.hallmark.check(guard, Request("POST", "a", "/", lower.get, None, account), lambda _: b"")
        except Refusal as refusal:
            return refusal.code
        return "valid" if verdict.valid else f"observed {verdict.refusal.code}"


@pytest.fixture
def backend(hallmark_service, monkeypatch):
    backend = Backend(hallmark_service(Hallmark(**SETTINGS), GUARDS), monkeypatch)
    yield backend
    backend.gate.set()
    backend.hallmark.close()


def signed(phone, level="token"):
    return phone.headers("POST", "http://a/", level=level)


def test_a_function_that_was_frozen_loads_revocations_before_it_answers(backend):
    phone = backend.service.iphone()
    headers = signed(phone)
    assert backend.code("api", headers) == "valid"
    phone.revoke()
    backend.skew += 5
    assert backend.code("api", headers) == "revoked"
    backend.calls.clear()
    assert backend.code("api", headers) == "revoked"
    assert backend.calls == []


def test_with_the_service_down_only_one_request_waits_and_tokens_still_pass(backend):
    headers = signed(backend.service.android())
    backend.hallmark.refresh()
    backend.is_cut_off = True
    backend.skew += 1000
    backend.calls.clear()
    assert {backend.code("api", headers) for _ in range(5)} == {"valid"}
    assert sorted(backend.calls) == ["/.well-known/jwks.json", "/v1/guards", "/v1/revocations"]
    assert backend.code("api", {"Hallmark-Token": UNKNOWN_KID}) == "unavailable"
    backend.skew += 3600
    assert backend.code("api", headers) == "token_expired"


def test_max_staleness_bounds_the_age_of_the_revocations(backend):
    backend.start(max_staleness=60)
    headers = signed(backend.service.iphone())
    backend.hallmark.refresh()
    backend.is_cut_off = True
    backend.skew += 30
    assert backend.code("api", headers) == "valid"
    backend.skew += 30
    assert backend.code("api", headers) == "unavailable"
    backend.is_cut_off = False
    backend.skew += 6
    assert backend.code("api", headers) == "valid"


def test_unknown_kids_cause_one_fetch_in_thirty_seconds(backend):
    backend.hallmark.refresh()
    backend.calls.clear()
    for _ in range(2):
        assert {backend.code("api", {"Hallmark-Token": UNKNOWN_KID}) for _ in range(50)} == {"token_invalid"}
        backend.skew += 30
    assert backend.calls.count("/.well-known/jwks.json") == 2


def test_a_start_during_an_outage_opens_only_the_guards_that_observe_by_default(backend, caplog):
    backend.is_cut_off = True
    backend.start(observe_by_default=("api",))
    assert [backend.code(guard, {}) for guard in ("api", "pay")] == ["observed unavailable", "unavailable"]
    assert caplog.text.count("The network is down") == 1
    backend.is_cut_off = False
    backend.skew += 6
    assert backend.code("api", {}) == "token_missing"


def test_an_observing_guard_skips_a_service_that_is_down_but_keeps_known_bans(backend):
    honest, banned = backend.service.iphone(), backend.service.iphone()
    banned.revoke()
    backend.service.apply_policy("{ guards: { proof: { mode: 'observe' } } }")
    backend.hallmark.refresh()
    backend.is_cut_off = True
    backend.skew += 6
    assert backend.code("proof", signed(honest, "proof")) == "observed unavailable"
    assert backend.code("proof", signed(banned, "proof")) == "revoked"
    assert "/v1/verify/proof" not in backend.calls


def test_with_too_many_revocations_tokens_go_to_the_service_until_some_expire(backend, monkeypatch):
    monkeypatch.setattr(_revocations, "LIMIT", 1)
    first, second = backend.service.iphone(), backend.service.iphone()
    first.revoke()
    backend.hallmark.refresh()
    second.revoke()
    backend.hallmark.refresh()
    assert backend.code("api", signed(second)) == "revoked"
    assert backend.calls[-1] == "/v1/verify/api"
    backend.skew += 2 * 86400
    backend.hallmark.refresh()
    assert list(backend.hallmark._checker._revocations._entries) == [second.instance_id]


@pytest.mark.parametrize(
    ("change", "guard", "cause"),
    [
        ({"key": "wrong"}, "token", "API key is wrong"),
        ({"test_root": False}, "pay", "Set test_root"),
        ({}, "py", "'py'"),
    ],
)
def test_our_own_mistake_is_unavailable_and_the_log_names_it(backend, caplog, change, guard, cause):
    backend.start(**change)
    assert backend.code(guard, signed(backend.service.iphone(), "assertion")) == "unavailable"
    assert cause in caplog.text


def test_only_the_librarys_own_apps_pass_at_any_level(backend):
    backend.start(apps=(APPS[0],))
    phone = backend.service.android()
    assert {backend.code(guard, signed(phone, level)) for guard, level in GUARDS.items()} == {"wrong_app"}


def test_an_account_at_the_token_level_is_checked_by_the_service(backend):
    headers = signed(backend.service.iphone(account="user-7"))
    assert [backend.code("api", headers, account) for account in ("user-7", "user-8")] == ["valid", "account_mismatch"]


def test_a_process_that_has_never_loaded_revocations_asks_the_service(backend):
    phone = backend.service.iphone()
    phone.revoke()
    backend.is_cut_off = "/v1/revocations"
    assert backend.code("api", signed(phone)) == "revoked"


def test_a_guard_that_asks_the_service_gets_its_quota_and_the_installs_age(backend):
    backend.start(ask_service=("api",))
    backend.service.apply_policy("{ guards: { api: { quota: { requests: 1, seconds: 60 } } } }")
    headers = {"hallmark-token": backend.service.iphone().token}
    assert backend.hallmark.check("api", Request("GET", "a", "/", headers.get), bytes).install_age in range(60)
    assert backend.code("api", headers) == "rate_limited"


def test_an_account_may_be_a_number_or_empty(backend):
    headers = signed(backend.service.iphone(account="7"))
    assert [backend.code("api", headers, account) for account in (7, "", 8)] == ["valid", "valid", "account_mismatch"]
    with pytest.raises(TypeError, match="not a dict"):
        backend.code("api", headers, {})


def test_with_only_the_public_url_tokens_pass_and_an_account_is_a_fault(backend):
    backend.start(private_url=None, key=None)
    headers = signed(backend.service.iphone())
    assert [backend.code("token", headers, account) for account in (None, "user-7")] == ["valid", "unavailable"]
    assert backend.calls == ["/.well-known/jwks.json"]


def test_the_event_loop_runs_while_a_check_waits(backend):
    headers = {name.lower(): value for name, value in signed(backend.service.iphone(), "proof").items()}

    async def no_body(_):
        return b""

    async def check_while_the_loop_opens_the_gate():
        backend.gate.clear()
        asyncio.get_running_loop().call_soon(backend.gate.set)
        return await backend.hallmark.check_async("proof", Request("POST", "a", "/", headers.get), no_body)

    assert asyncio.run(check_while_the_loop_opens_the_gate()).valid


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_makes_its_own_threads_and_connections(backend):
    phone, banned = backend.service.iphone(), backend.service.iphone()
    assert backend.code("proof", signed(phone, "proof")) == "valid"
    for_child, banned_token = signed(phone, "proof"), signed(banned)
    banned.revoke()
    backend.skew += 6
    if (child := os.fork()) == 0:
        try:
            os._exit([backend.code("proof", for_child), backend.code("api", banned_token)] != ["valid", "revoked"])
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert backend.code("proof", for_child) == "replayed"
