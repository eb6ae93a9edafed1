import json
import re

import pytest
from playwright.sync_api import Page, expect
from service import ANDROID_APP, Service
from steps import card, editor, inspect, open_console, press, row

pytestmark = pytest.mark.parametrize("service", [{"android": True}], indirect=True, ids=["with Android"])


def test_the_overview_splits_its_figures_by_platform(page: Page, service: Service) -> None:
    service.check({"Hallmark-Token": service.phone("iphone", "token")}, times=5)
    service.check({"Hallmark-Token": service.phone("pixel", "token", app=ANDROID_APP)}, times=3)
    service.check({}, times=2)
    service.phone("rooted", "enrol", "--flaw", "forged-leaf", app=ANDROID_APP)
    service.restart()

    open_console(page, service.link)
    guard = card(page, "Guard: api")
    expect(row(guard, "Apple")).to_have_text(["Apple", "5", "0", "0"])
    expect(row(guard, "Android")).to_have_text(["Android", "3", "0", "0"])
    expect(row(guard, "Not known")).to_have_text([re.compile("Not known"), "0", "0", "2"])
    expect(card(page, "Enrolments").locator(".legend li")).to_contain_text(["Apple 1", "Android 1"])

    page.get_by_role("radio", name="Android").check()
    expect(guard).to_contain_text("of 3 requests")
    expect(card(page, "Refusals by code")).to_contain_text("untrusted_chain")
    expect(card(page, "Risk metrics")).to_have_count(0)
    page.get_by_role("radio", name="Apple").check()
    expect(guard).to_contain_text("of 5 requests")
    expect(card(page, "Refusals by code")).to_contain_text("No refusals")


def test_a_preview_and_an_instance_say_what_is_certified(page: Page, service: Service) -> None:
    service.enrol("iphone")
    grant = service.phone("pixel", "enrol", "--fact", "os_patch_level=2025-01", "--model", "<b>9</b>", app=ANDROID_APP)
    open_console(page, service.link, "Policy")
    editor(page).fill("{ minimum_patch_level: '2026-06' }")
    press(page, "Preview")
    effect = card(page, "Effect on today’s instances")
    expect(effect).to_contain_text("By platform: Apple 0 of 1, Android 1 of 1.")
    expect(row(effect, "2025-01").first).to_contain_text("Android, certified")

    effect.get_by_role("link", name=json.loads(grant)["instance_id"][:16]).click()
    expect(card(page, "Certified facts")).to_contain_text(re.compile("verified, locked.*<b>9</b>.*2025-01"))


def test_the_inspector_explains_a_build_that_play_re_signed(page: Page, service: Service) -> None:
    case = service.emulate("attest", "--app", ANDROID_APP, "--challenge", "hello")
    open_console(page, service.link, "Inspector")
    inspect(page, case)
    expect(page.get_by_text("This key attestation is valid")).to_be_visible()
    expect(card(page, "Facts")).to_contain_text("os_patch_level")

    inspect(page, json.dumps(json.loads(case) | {"signers": ["ab" * 32]}))
    expect(page.get_by_role("alert")).to_contain_text("refused, with wrong_app")
    expect(card(page, "Result")).to_contain_text("Play")


def test_a_preview_warns_of_a_way_around_play_integrity(page: Page, service: Service) -> None:
    open_console(page, service.link, "Policy")
    editor(page).fill("{ outcomes: { play_device: 'deny' } }")
    press(page, "Preview")
    expect(page.get_by_text("a phone can avoid that by sending no valid token")).to_be_visible()
