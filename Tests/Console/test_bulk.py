"""Revoking and restoring all that a search matches."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page, Route, expect
from service import Service
from steps import card, confirm, expect_listed, news, open_console, press, visit


def test_exactly_the_confirmed_instances_change(page: Page, service: Service) -> None:
    first, second, earlier = (service.enrol(name, "--app-version", "6.6") for name in ["first", "second", "earlier"])
    banned = service.enrol("banned", "--app-version", "6.6", "--account", "cheat")
    bystander = service.enrol("bystander")
    service.admin("POST", f"instances/{earlier}/revoke")
    service.admin("POST", "accounts/ban", {"account": "cheat"})
    open_console(page, service.link, "Instances")
    expect(page.get_by_role("button", name=re.compile("Export|Revoke|Undo"))).to_have_count(2)

    visit(page, "#instances?app_version=6.6")
    press(page, "Revoke all…")
    dialog = page.get_by_role("dialog", name="Revoke 2 instances?")
    expect(dialog).to_contain_text(re.compile("App version6.6.*leaves out 2 that are revoked already"))
    expect(dialog.locator("td:first-child")).to_have_text(sorted([first[:16], second[:16]]))
    latecomer = service.enrol("latecomer", "--app-version", "6.6")
    confirm(page, "Revoke 2 instances", "A farm")
    expect(news(page, "Revoked 2 instances")).to_be_visible()
    expect(card(page, "Matches").get_by_text("Revoked", exact=True)).to_have_count(4)
    assert [service.status(one) for one in (latecomer, bystander)] == ["allowed", "allowed"]
    assert [entry["reason"] for entry in service.admin("GET", "audit?limit=2")["entries"]] == ["A farm", "A farm"]

    visit(page, "#instances?status=revoked")
    press(page, "Undo revocations…")
    confirm(page, "Restore 3 instances", "Not a farm")
    expect(news(page, "Restored 3 instances")).to_be_visible()
    expect_listed(page, [banned])
    press(page, "Undo revocations…")
    expect(news(page, "Nothing to restore")).to_be_visible()


def test_a_large_change_goes_in_batches_and_a_larger_one_is_refused(page: Page, service: Service) -> None:
    """The search and the revocations are mocks, because thousands of phones would take minutes to enrol."""
    model = service.admin("GET", f"instances/{service.enrol('model')}")
    batches: list[list[str]] = []

    def find(route: Route) -> None:
        query = {name: int(values[0]) for name, values in parse_qs(urlsplit(route.request.url).query).items()}
        start, total = query.get("after", 0), query["app_version"]
        end = min(start + query["limit"], start + 700, total)
        instances = [model | {"instance_id": f"{number:032x}"} for number in range(start, end)]
        route.fulfill(json={"instances": instances} | ({"next": str(end)} if end < total else {}))

    def revoke(route: Route) -> None:
        batches.append(route.request.post_data_json["instance_ids"])
        if len(batches) == 2:
            route.fulfill(status=503, json={"code": "unavailable", "detail": "The database is unreachable."})
        else:
            route.fulfill(json={"changed": batches[-1]})

    page.route("**/v1/admin/instances?*", find)
    page.route("**/bulk/revoke", revoke)
    open_console(page, service.link)
    visit(page, "#instances?app_version=10001")
    press(page, "Revoke all…")
    expect(news(page, "More than 10,000 instances match")).to_be_visible()

    visit(page, "#instances?app_version=2500")
    press(page, "Revoke all…")
    confirm(page, "Revoke 2,500 instances", "A farm")
    expect(page.get_by_role("alert")).to_contain_text("Stopped after 1,000 of 2,500 instances")
    press(page, "Revoke all…")
    confirm(page, "Revoke 2,500 instances", "A farm")
    expect(news(page, "Revoked 2,500 instances")).to_be_visible()
    assert [len(batch) for batch in batches] == [1000, 1000, 1000, 1000, 500]
    assert sum(batches[2:], []) == [f"{number:032x}" for number in range(2500)]
