import json
import re

from playwright.sync_api import Page, expect
from service import Service
from steps import card, open_console, press

# vectors/buckets.json has the bucket of each.
IN_BUCKET = {0: "203.0.113.76", 9: "203.0.113.165", 10: "203.0.113.110", 99: "203.0.113.15"}


def record_traffic(service: Service, policy: str) -> None:
    token = service.phone("current", "token")
    service.admin("PUT", "policy", policy)
    service.check({"Hallmark-Token": token}, times=25)
    service.check({"X-Forwarded-For": IN_BUCKET[0]})
    service.check({"X-Forwarded-For": IN_BUCKET[9], "Hallmark-Unavailable": "unsupported"}, times=2)
    service.check({"X-Forwarded-For": IN_BUCKET[10], "Hallmark-Token": "forged"}, times=3)
    service.check({"X-Forwarded-For": IN_BUCKET[99]}, times=4)
    service.check({}, times=5)
    service.restart()


def take_step(page: Page, name: str) -> None:
    press(card(page, "Guard: api"), name)
    press(page.get_by_role("dialog"), "Enforce")


def status_for(service: Service, address: str) -> int:
    return service.send("GET", f"http://{service.private}/v1/check/api", None, {"X-Forwarded-For": address})[0]


def test_each_step_says_whom_it_would_refuse_and_is_taken(page: Page, service: Service) -> None:
    record_traffic(service, "{ guards: { api: { mode: 'observe' } }, minimum_app_version: '0.5' }")
    open_console(page, service.link)
    guard = card(page, "Guard: api")
    step = guard.get_by_role("group", name="The next step")
    expect(step).to_contain_text("refused 1 of 40 requests")
    take_step(page, "Enforce for 1% of clients")

    expect(guard).to_contain_text("Enforcing for 1%")
    expect(step).to_contain_text("refused 3 of 40 requests")
    expect(step.get_by_role("listitem")).to_have_text([re.compile("cannot attest.*2 · "), re.compile("Old app.*1 · ")])
    take_step(page, "Enforce for 10% of clients")

    expect(step).to_contain_text("refused 6 of 40 requests")
    assert json.loads(service.policy()["source"]) == {
        "guards": {"api": {"mode": "enforce", "enforce_percent": 10}},
        "minimum_app_version": "0.5",
    }
    take_step(page, "Enforce for 50% of clients")

    expect(step).to_contain_text("refused 15 of 40 requests")
    assert [status_for(service, IN_BUCKET[bucket]) for bucket in (10, 99)] == [403, 200]
    take_step(page, "Enforce everything")

    expect(step).to_be_hidden()
    assert status_for(service, IN_BUCKET[99]) == 403


def test_the_last_step_removes_the_list_of_codes(page: Page, service: Service) -> None:
    record_traffic(service, "{ guards: { api: { enforce_percent: 60, enforce_only: 'token_invalid' } } }")
    open_console(page, service.link)
    guard = card(page, "Guard: api")
    expect(guard).to_contain_text("Enforcing 1 code for 60%")
    expect(guard).to_contain_text("refused 3 of 40 requests")
    take_step(page, "Enforce for all clients")

    expect(guard).to_contain_text("refused 15 of 40 requests")
    press(guard, "Enforce everything")
    expect(page.get_by_role("dialog")).to_contain_text("would enforce every refusal for 100% of clients")
    press(page.get_by_role("dialog"), "Enforce")
    expect(guard).to_contain_text("37.5% of 40 requests refused")
    assert json.loads(service.policy()["source"]) == {"guards": {"api": {"mode": "enforce"}}}


def test_a_step_that_is_cancelled_or_out_of_date_changes_nothing(page: Page, service: Service) -> None:
    record_traffic(service, "{ guards: { api: { mode: 'observe' } } }")
    open_console(page, service.link)
    press(page, "Enforce for 1% of clients")
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert service.policy()["version"] == 1

    press(page, "Enforce for 1% of clients")
    expect(page.get_by_role("dialog")).to_be_visible()
    service.admin("PUT", "policy", "{ guards: { api: { enforce_percent: 50 } } }")
    press(page.get_by_role("dialog"), "Enforce")
    expect(page.get_by_role("alert")).to_contain_text("Someone has changed the policy")
    expect(card(page, "Guard: api")).to_contain_text("Enforcing for 50%")
    assert service.policy()["version"] == 2


def test_a_step_keeps_the_guards_limits(page: Page, service: Service) -> None:
    limits = {"quota": {"requests": 500, "seconds": 3600}, "minimum_install_age": 86400}
    record_traffic(service, json.dumps({"guards": {"api": {"mode": "observe"} | limits}}))
    open_console(page, service.link)
    expect(card(page, "Guard: api")).to_contain_text(re.compile("Instances that are too new.*?25 · "))
    take_step(page, "Enforce for 1% of clients")
    expect(card(page, "Guard: api")).to_contain_text("Enforcing for 1%")
    assert json.loads(service.policy()["source"])["guards"]["api"] == {"mode": "enforce", "enforce_percent": 1} | limits
