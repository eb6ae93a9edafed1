"""Accounts and the audit trail."""

import re

from playwright.sync_api import Page, expect
from service import Service
from steps import card, confirm, expect_listed, go_to, news, open_console, press, row, search, visit


def test_an_account_shows_who_named_it_and_erasing_takes_a_typed_word(page: Page, service: Service) -> None:
    own, claimed = service.enrol("own"), service.enrol("claimed", "--account", "ada")
    service.tie("own", "ada")
    open_console(page, service.link, "Accounts")
    search(page, " ada ")
    expect_listed(page, [own, claimed], "Its instances")
    expect(row(page, own[:16]).nth(2)).to_have_text("adaVouched for")
    expect(row(page, claimed[:16]).nth(2)).to_have_text("adaApp’s claim")

    press(page, "Ban…")
    expect(page.get_by_role("dialog")).to_contain_text("An app can claim another user’s account")
    page.route("**/accounts/ban", lambda route: route.abort(), times=1)
    confirm(page, "Ban", "Chargebacks")
    expect(page.get_by_role("alert")).to_contain_text("Could not ban the account")
    press(page, "Try again")
    expect(card(page, "Standing")).to_contain_text("BannedSince")
    card(page, "Its instances").get_by_role("link", name=claimed[:16]).click()
    expect(page.get_by_role("button", name=re.compile("…"))).to_have_text(["Keep revoked…"])
    page.go_back()

    press(page, "Erase…")
    confirm(page, "Erase for good", "She asked")
    expect(page.get_by_label("Type “erase”")).to_be_focused()
    page.keyboard.insert_text("yes")
    press(page, "Erase for good")
    expect(page.get_by_label("Type “erase”")).to_be_focused()
    page.get_by_label("Type “erase”").fill("erase")
    press(page, "Erase for good")
    expect(news(page, "The account is erased")).to_contain_text("That deleted 2 instances")
    expect(card(page, "Standing")).to_contain_text(re.compile(r"Instances0BannedSince.*Erased\d"))


def test_the_audit_trail_has_filters_and_pages(page: Page, service: Service) -> None:
    instance, other = service.enrol("phone", "--account", "ada"), service.enrol("other")
    for number in range(25):
        service.admin("PUT", "policy", f"{{ minimum_app_version: '0.{number}' }}")
    service.admin("POST", f"instances/{other}/revoke?reason=Lost")
    open_console(page, service.link_as("investigator"))
    visit(page, f"#instances/{instance}")
    press(page, "Revoke…")
    confirm(page, "Revoke", "Stolen")
    expect(news(page, "Revoked")).to_be_visible()

    go_to(page, "Audit trail")
    rows = card(page, "Entries").locator("tbody tr")
    expect(rows).to_have_count(25)
    press(page, "Show older")
    expect(rows).to_have_count(len(service.admin("GET", "audit")["entries"]))
    expect(rows.nth(25)).to_be_focused()
    expect(page.get_by_role("button", name="Show older")).to_have_count(0)

    for label, value, reasons in [
        ("Account", "ada", ["Stolen"]),
        ("Subject", other, ["Lost"]),
        ("Action", "revoke instance", ["Stolen", "Lost"]),
        ("By key", "investigator", ["Stolen"]),
        ("Since", "2999-01-01T00:00", []),
        ("Until", "2001-01-01T00:00", []),
    ]:
        press(page, "Clear filters")
        expect(rows).to_have_count(25)
        page.get_by_label(label, exact=True).fill(value)
        press(page, "Search")
        expect(card(page, "Entries")).to_contain_text(reasons[0] if reasons else "Nothing matches")
        expect(rows.locator("td:last-child")).to_have_text(reasons)
