import re
import subprocess

import pytest
from playwright.sync_api import Page, expect
from service import Program, Service
from steps import SlowRequest, card, open_console, row


@pytest.mark.parametrize("service", [{"test_root": False}], indirect=True, ids=["for real phones"])
def test_a_new_service_says_what_will_appear(page: Page, service: Service) -> None:
    open_console(page, service.link)
    for title, words in {
        "Guard: api": "No requests in the last hour",
        "Refusals by code": "No refusals",
        "Enrolments": "No new instances",
        "Unsupported phones": "No reports",
        "Risk metrics": "Give the service an Apple key",
        "Failures on phones": "No reports",
    }.items():
        expect(card(page, title)).to_contain_text(words)
    expect(page.get_by_text("set its mode to observe")).to_be_visible()
    expect(page.get_by_text("Emulated fleet")).to_be_hidden()


def test_it_says_first_whom_enforcing_would_lock_out(page: Page, service: Service) -> None:
    current = service.phone("current", "token")
    old = service.phone("old", "token", "--os-version", "16.7")
    banned = service.enrol("banned")
    revoked = service.phone("banned", "token")
    service.admin("POST", f"instances/{banned}/revoke")
    service.admin("PUT", "policy", "{ guards: { api: { mode: 'observe' } }, minimum_os_version: '17.0' }")
    service.check({"Hallmark-Token": current}, times=25)
    service.check({}, times=5)
    service.check({"Hallmark-Unavailable": "unsupported"}, times=4)
    service.check({"Hallmark-Token": old}, times=3)
    service.check({"Hallmark-Token": "forged"}, times=2)
    service.check({"Hallmark-Token": revoked})
    service.restart()

    open_console(page, service.link)
    answer = page.get_by_role("region").first
    expect(answer).to_contain_text(re.compile(r"Guard: api.*Enforcing would refuse37\.5%15 of 40 requests"))
    whom, why = (answer.locator(".bars").nth(index).get_by_role("listitem") for index in (0, 1))
    senders = ["Old app versions.*5 · 12.5%", "cannot attest.*4 · 10.0%", "must update.*3 · 7.5%"]
    expect(whom).to_have_text([re.compile(line) for line in [*senders, "forged.*2 · 5.0%", "Revoked.*1 · 2.5%"]])
    expect(why).to_contain_text(["token_missing", "update_required", "token_invalid", "revoked"])
    expect(answer.locator(".legend li")).to_have_text(["Invalid 6", "Missing 9", "Valid 25"])
    expect(card(page, "Refusals by code")).to_contain_text("Sent with no token9 · 60.0%")
    expect(card(page, "Enrolments")).to_contain_text("New instances 3")

    service.admin("PUT", "policy", "{}")
    page.get_by_role("radio", name="Week").check()
    expect(card(page, "Guard: api")).to_contain_text("37.5% of 40 requests refused")
    expect(card(page, "Guard: api").get_by_role("slider")).to_have_attribute("aria-valuemax", "27")


def test_it_counts_what_devices_report(page: Page, service: Service) -> None:
    for _ in range(2):
        service.report({"stage": "attest", "outcome": "succeeded"})
    service.report({"stage": "attest", "outcome": "failed", "code": "apple"}, app_version="2.0")
    service.report({"stage": "generate_key", "outcome": "failed", "code": "unsupported"}, os_version="15.8")
    service.restart()

    open_console(page, service.link)
    expect(card(page, "Unsupported phones")).to_contain_text("25.0%of 4 reports")
    failures = card(page, "Failures on phones")
    expect(row(failures, "attest")).to_have_text(["attest", "1", "3", "33.3%"])
    expect(row(failures, "iOS 15")).to_have_text(["iOS 15", "1", "1", "100%"])
    expect(row(failures, "2.0")).to_have_text(["2.0", "1", "1", "100%"])


def test_it_refreshes_without_moving_the_reader(page: Page, service: Service) -> None:
    service.check({})
    service.restart()
    page.clock.install()
    open_console(page, service.link)
    guard = card(page, "Guard: api")
    guard.get_by_text("Why, by code").click()
    chart = guard.get_by_role("slider")
    chart.press("Home")

    service.check({}, times=2)
    service.restart()
    page.clock.fast_forward(5000)
    expect(guard).to_contain_text("of 3 requests refused")
    expect(chart).to_be_focused()
    expect(chart).to_have_attribute("aria-valuenow", "0")
    expect(guard.get_by_text("token_missing")).to_be_visible()


def test_a_slow_reply_does_not_replace_a_newer_one(page: Page, service: Service) -> None:
    service.check({})
    service.restart()
    open_console(page, service.link)
    chart = card(page, "Guard: api").get_by_role("slider")
    slow = SlowRequest(page, "**/overview?range=day")
    page.get_by_role("radio", name="Day").check()
    page.get_by_role("radio", name="Month").check()
    expect(chart).to_have_attribute("aria-valuemax", "29")
    slow.finish()
    assert chart.get_attribute("aria-valuemax") == "29"


def test_the_demo_links_to_a_lively_fleet_that_is_labelled(page: Page, demo_link: str) -> None:
    page.goto(demo_link)
    expect(page.get_by_text("Emulated fleet")).to_be_visible()
    answer = page.get_by_role("region").first
    expect(answer).to_contain_text("Whom it would lock out")
    expect(card(page, "Risk metrics")).to_contain_text("over the threshold")
    for title in ["Refusals by code", "Enrolments", "Unsupported phones", "Failures on phones"]:
        expect(card(page, title).locator(".empty")).to_have_count(0)

    answer.get_by_role("slider").hover()
    expect(answer.locator(".read-out")).to_be_visible()
    expect(answer.locator(".read-out")).to_contain_text(re.compile(r"Valid [1-9]"))


def test_the_commands_that_the_demo_suggests_work(demo: Program) -> None:
    result = subprocess.run(["bash", "-ec", demo.match["commands"]], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    assert '"token"' in result.stdout and '"attestation"' in result.stdout
