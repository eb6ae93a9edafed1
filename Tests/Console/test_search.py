"""Filters, links, paging and export."""

import csv
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import Page, Route, expect
from service import ANDROID_APP, Service
from steps import card, expect_listed, go_to, news, open_console, press, visit


@pytest.mark.parametrize("service", [{"android": True}], indirect=True, ids=["with Android"])
def test_each_filter_narrows_the_search_and_is_kept_in_the_link(page: Page, service: Service) -> None:
    old = service.enrol("old", "--model", "iPhone10,3", "--os-version", "16.7", "--app-version", "2.4.1")
    new = service.enrol("new", "--signal", "debugger")
    pixel = json.loads(service.phone("pixel", "enrol", "--os-version", "15", app=ANDROID_APP))["instance_id"]
    service.check({"Hallmark-Token": service.phone("old", "token"), "X-Forwarded-For": "203.0.113.9"})
    service.restart()
    # India's offset shows whether times are converted, and has no daylight saving.
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    local = datetime.now(UTC) + timedelta(hours=5.5)
    earlier, later = ((local + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M") for hours in (-1, 1))
    open_console(page, service.link, "Instances")
    page.get_by_text("Filters", exact=True).click()

    for filters, found in [
        ({"Address or network": "203.0.113.200"}, [old]),
        ({"Status": "flagged"}, [new]),
        ({"Finding": "signal:debugger"}, [new]),
        ({"Platform": "android"}, [pixel]),
        ({"Model": " iphone10,3 "}, [old]),
        ({"OS version": "16"}, [old]),
        ({"App version": "2.4"}, [old]),
        ({"Enrolled after": later}, []),
        ({"Enrolled before": earlier}, []),
        ({"Last seen after": later}, []),
        ({"Last seen before": earlier}, []),
        ({"Platform": "apple", "Enrolled after": earlier, "Last seen before": later}, [old, new]),
    ]:
        press(page, "Clear filters")
        expect_listed(page, [old, new, pixel], "All instances")
        for label, value in filters.items():
            field = page.locator("label").filter(has_text=label).locator("input, select")
            field.select_option(value) if label in ("Status", "Platform") else field.fill(value)
        press(page, "Apply filters")
        expect(card(page, "Matches")).to_contain_text(f"{len(found)} instance" if found else "Nothing matches")
        expect_listed(page, found)

    page.reload()
    page.get_by_label("API key").fill(service.key)
    press(page, "Sign in")
    expect_listed(page, [old, new])
    expect(page.get_by_label("Enrolled after")).to_have_value(earlier)
    card(page, "Matches").get_by_role("link", name=old[:16]).click()
    page.get_by_role("link", name="Back to the list").click()
    card(page, "Matches").get_by_role("link", name="signal:debugger").click()
    expect_listed(page, [new])
    page.go_back()
    expect_listed(page, [old, new])

    for query, advice in [("finding=many_netwroks", "many_networks"), ("network=10.0.0.0/8", "an IPv4 /24")]:
        visit(page, f"#instances?{query}")
        expect(page.get_by_role("alert")).to_contain_text(advice)


def test_a_slow_search_goes_on_past_empty_pages_until_the_user_leaves(page: Page, service: Service) -> None:
    instance = service.enrol("phone")
    held: list[Route] = []
    page.route("**/v1/admin/instances?*", lambda route: held.append(route))

    def next_request() -> Route:
        while not held:
            page.wait_for_timeout(10)
        return held.pop()

    open_console(page, service.link, "Instances")
    for step in (1, 2):
        next_request().fulfill(json={"instances": [], "next": "00"})
        expect(news(page, f"Still searching: 0 found after step {step}")).to_be_visible()
    next_request().continue_()
    expect_listed(page, [instance], "All instances")
    expect(news(page, "Still searching")).to_have_count(0)

    press(page, "Search")
    request = next_request()
    go_to(page, "Policy")
    request.fulfill(json={"instances": [], "next": "00"})
    page.wait_for_timeout(300)
    assert held == []


def test_an_export_joins_every_page_of_the_search(page: Page, service: Service) -> None:
    formula = '=HYPERLINK("x"),é'
    flagged = sorted(service.enrol(name, "--account", formula, "--signal", "debugger") for name in "abc")
    service.enrol("other")
    service.restart()
    cursors: list[str] = []

    def shorten(route: Route) -> None:
        cursors.extend(parse_qs(urlsplit(route.request.url).query).get("after", []))
        route.continue_(url=route.request.url.replace("limit=1000", "limit=2"))

    def export(label: str, name: str) -> list[str]:
        with page.expect_download() as download:
            press(page, label)
        assert download.value.suggested_filename == name
        return Path(download.value.path()).read_text(encoding="utf-8").splitlines()

    page.route("**/v1/admin/*format=*", shorten)
    open_console(page, service.link)
    visit(page, "#instances?status=flagged")
    rows = list(csv.DictReader(export("Export CSV", "hallmark-instances.csv")))
    assert [(row["instance_id"], row["account"]) for row in rows] == [(one, f"'{formula}") for one in flagged]
    go_to(page, "Flagged")
    lines = export("Export JSON lines", "hallmark-flagged.jsonl")
    assert sorted(json.loads(line)["instance_id"] for line in lines) == flagged
    assert len(cursors) >= 2

    page.route("**/v1/admin/*format=*", lambda route: route.fulfill(content_type="text/html", body="Sign in"))
    press(page, "Export CSV")
    expect(page.get_by_role("alert")).to_contain_text("is not the service’s")
