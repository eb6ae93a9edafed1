"""By keyboard, on a phone, and in light and dark."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Locator, Page, expect
from service import APP, Service
from steps import card, editor, go_to, inspect, listed, press, visit

FAINT_TEXT = (Path(__file__).parent / "faint-text.js").read_text()


def tour(page: Page, demo_link: str, service: Service) -> Iterator[str]:
    """Stops at each screen once it is full."""
    page.goto(demo_link.split("#")[0] + "#key=wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    yield "sign-in"
    page.goto(demo_link)
    page.get_by_role("slider").first.focus()
    yield "overview"
    go_to(page, "Instances")
    expect(listed(page, "All instances").first).to_be_visible()
    yield "instances"
    visit(page, "#instances?platform=android&enrolled_after=2020-01-01")
    page.get_by_text("Filters", exact=True).click()
    press(page, "Revoke all…")
    expect(page.get_by_role("dialog")).to_be_visible()
    yield "filters and bulk revocation"
    press(page, "Cancel")
    go_to(page, "Flagged")
    expect(listed(page, "Worst first").first).to_be_visible()
    yield "flagged"
    listed(page, "Worst first").first.click()
    expect(card(page, "Same networks")).to_be_visible()
    yield "instance"
    visit(page, "#accounts?account=user-1001")
    expect(card(page, "Its instances")).to_contain_text("App’s claim")
    press(page, "Erase…")
    yield "account"
    press(page, "Cancel")
    go_to(page, "Audit trail")
    expect(card(page, "Entries")).to_contain_text("Apply policy")
    yield "audit trail"
    go_to(page, "Policy")
    editor(page).fill(f"{{ minimum_os_version: '99' }} // {'long ' * 40}")
    page.get_by_text("An example").click()
    press(page, "Preview")
    expect(page.get_by_text("Some of the newly denied")).to_be_visible()
    yield "policy"
    press(page, "Apply…")
    expect(page.get_by_role("dialog")).to_be_visible()
    yield "dialog"
    press(page, "Cancel")
    go_to(page, "Inspector")
    inspect(page, service.emulate("attest", "--app", APP, "--challenge", "hello"))
    expect(card(page, "Claims")).to_be_visible()
    yield "inspector"


@pytest.mark.parametrize(("scheme", "width"), [("light", 375), ("dark", 375), ("dark", 800)])
def test_every_screen_fits_and_can_be_read(
    page: Page, demo_link: str, service: Service, scheme: str, width: int
) -> None:
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    overflowing = """[...document.querySelectorAll("html, .card")]
        .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel ?? box.tagName)"""
    for screen in tour(page, demo_link, service):
        assert page.evaluate(overflowing) == [], screen
        assert page.evaluate(FAINT_TEXT) == [], screen
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 128) == (scheme == "dark")


def tab_to(target: Locator, key: str = "Tab") -> None:
    expect(target).to_be_visible()
    for _ in range(30):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        target.page.keyboard.press(key)
    pytest.fail(f"{key} never reaches {target}")


def choose(page: Page, role: str, name: str, key: str = "Tab") -> None:
    target = page.get_by_role(role, name=name, exact=True)
    tab_to(target, key)
    expect(target).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")


def test_a_keyboard_is_enough(page: Page, service: Service) -> None:
    instance = service.enrol("phone")
    service.restart()
    keyboard = page.keyboard
    page.goto(service.console)
    expect(page.get_by_label("API key")).to_be_focused()
    keyboard.insert_text(service.key)
    keyboard.press("Enter")

    tab_to(page.get_by_role("radio", name="Hour"))
    keyboard.press("ArrowRight")
    chart = page.get_by_role("slider", name="Enrolments over time")
    expect(chart).to_have_attribute("aria-valuemax", "23")
    tab_to(chart)
    keyboard.press("Home")
    keyboard.press("ArrowRight")
    expect(chart).to_have_attribute("aria-valuenow", "1")
    expect(chart).to_have_attribute("aria-valuetext", re.compile(r"\d\d:\d\d: New instances 0"))

    choose(page, "link", "Instances", "Shift+Tab")
    expect(page.get_by_role("heading", name="Instances", exact=True)).to_be_focused()
    choose(page, "link", instance[:16])
    choose(page, "button", "Revoke…")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    keyboard.press("Escape")
    expect(page.get_by_role("button", name="Revoke…")).to_be_focused()
    expect(page.get_by_role("dialog", include_hidden=True)).to_have_count(0)
    keyboard.press("Enter")
    tab_to(page.get_by_label("Reason"), "Shift+Tab")
    keyboard.insert_text("Stolen")
    choose(page, "button", "Revoke")
    expect(page.locator(":focus")).to_have_text(f"Revoked {instance[:16]}")

    choose(page, "link", "Audit trail", "Shift+Tab")
    tab_to(page.get_by_label("Action"))
    keyboard.insert_text("revoke instance")
    keyboard.press("Enter")
    expect(card(page, "Entries").locator("tbody tr")).to_contain_text(["Stolen"])
    expect(page.get_by_label("Action")).to_be_focused()

    choose(page, "link", "Policy", "Shift+Tab")
    tab_to(editor(page))
    keyboard.insert_text("/* typed */")
    choose(page, "button", "Apply…")
    choose(page, "button", "Apply")
    expect(page.get_by_text("Version 1 is in force")).to_be_visible()
    assert "/* typed */" in service.policy()["source"]

    choose(page, "link", "Inspector", "Shift+Tab")
    tab_to(page.get_by_label("Attestation, assertion or receipt"))
    keyboard.insert_text(service.emulate("assert", "--phone", "phone", "--challenge", "hello"))
    choose(page, "button", "Inspect")
    expect(page.get_by_text("This assertion is valid")).to_be_visible()
