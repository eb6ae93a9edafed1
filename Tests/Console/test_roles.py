import re

import pytest
from playwright.sync_api import Locator, Page, expect
from service import Service
from steps import card, go_to, listed, open_console, press, visit


@pytest.mark.parametrize("role", ["viewer", "investigator", "admin"])
def test_a_role_is_offered_only_what_it_may_do(page: Page, service: Service, role: str) -> None:
    instance = service.enrol("phone")
    service.tie("phone", "ada")
    service.admin("PUT", "policy", "{ guards: { api: { mode: 'observe' } } }")
    service.check({})
    service.restart()
    refused: list[str] = []
    page.on("response", lambda response: response.ok or refused.append(response.url))

    def expect_offers(once_shown: Locator, to: tuple[str, ...], offers: list[str]) -> None:
        expect(once_shown).to_be_visible()
        buttons = page.get_by_role("button").filter(has_text=re.compile("…|Enforce"))
        expect(buttons).to_have_text(offers if role in to else [])

    investigators = ("investigator", "admin")
    open_console(page, service.link_as(role))
    expect(page.get_by_role("banner")).to_contain_text(role.capitalize())
    expect_offers(page.get_by_role("group", name="The next step"), ("admin",), ["Enforce for 1% of clients"])
    visit(page, "#instances?platform=apple")
    expect_offers(listed(page), investigators, ["Revoke all…"])
    visit(page, f"#instances/{instance}")
    expect_offers(card(page, "Activity"), investigators, ["Revoke…", "Ban the account…"])
    visit(page, "#accounts?account=ada")
    expect_offers(listed(page, "Its instances"), investigators, ["Ban…", "Erase…"])
    go_to(page, "Flagged")
    expect(page.get_by_text("Nothing is flagged")).to_be_visible()
    go_to(page, "Audit trail")
    expect(card(page, "Entries")).to_contain_text(f"Create {role} key")
    go_to(page, "Policy")
    expect_offers(card(page, "History").get_by_text("The defaults"), ("admin",), ["Apply…", "Roll back…"])
    press(page, "Preview")
    expect(page.get_by_text("This would lock out no more")).to_be_visible()
    assert refused == []
