import time

from playwright.sync_api import Page, expect
from service import Service
from steps import card, confirm, editor, expect_listed, go_to, listed, news, open_console, press, row, search, visit

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_search_finds_an_instance_by_each_of_its_names(page: Page, service: Service) -> None:
    first, second, third = (service.enrol(name) for name in ["first", "second", "third"])
    account_like_a_hash = "0123456789abcdef"
    service.tie("first", account_like_a_hash)
    for phone in ["second", "third"]:
        service.tie(phone, "a+b &c@example.com")
    open_console(page, service.link, "Instances")

    for text, found in [(first, first), (f" {second[:16].upper()} ", second)]:
        search(page, text)
        expect(card(page, "Phone")).to_contain_text(found)
    search(page, account_like_a_hash)
    expect_listed(page, [first])
    search(page, "a+b &c@example.com")
    expect_listed(page, [second, third])
    search(page, "f" * 16)
    expect(news(page, "the service's log says why")).to_be_visible()
    search(page, "nobody")
    expect(news(page, "Give a whole instance ID")).to_be_visible()
    page.get_by_role("searchbox").clear()
    expect_listed(page, [first, second, third], "All instances")

    # An app can claim another instance's name as its account.
    namesake = service.enrol("namesake", "--account", first)
    search(page, first)
    expect_listed(page, [namesake])
    news(page, "An instance has that name too").get_by_role("link").click()
    expect(card(page, "Phone")).to_contain_text(first)


def test_it_explains_a_refusal(page: Page, service: Service) -> None:
    instance = service.enrol("old", "--model", "iPhone10,3", "--os-version", "16.7")
    service.phone("old", "renew", "--flaw", "repeated-counter")
    service.admin("PUT", "policy", "{ minimum_os_version: '17.0' }")
    open_console(page, service.link, "Instances")
    expect(row(page, instance[:16]).nth(1)).to_have_text("Deniedupdate_required")
    page.get_by_role("link", name=instance[:16]).click()

    expect(page.get_by_role("alert")).to_contain_text("refused, with update_required")
    expect(card(page, "Findings")).to_contain_text("Rule: minimum_os_version")
    expect(card(page, "Latest refusal")).to_contain_text("replayed at renew")
    expect(card(page, "Phone")).to_contain_text("ModeliPhone10,3OSiOS 16.7")
    page.go_back()
    expect(card(page, "All instances")).to_be_visible()


def test_revoking_takes_a_reason_and_can_be_undone(page: Page, service: Service) -> None:
    instance = service.enrol("stolen")
    open_console(page, service.link, "Instances")
    search(page, instance)
    press(page, "Revoke…")
    for unfit in ["", "  ", "é" * 257]:
        confirm(page, "Revoke", unfit)
        expect(page.get_by_label("Reason")).to_be_focused()
    page.get_by_label("Reason").fill("Second thoughts")
    press(page, "Cancel")
    press(page, "Revoke…")
    assert service.status(instance) == "allowed"

    confirm(page, "Revoke", "Reported stolen")
    expect(page.get_by_role("alert")).to_contain_text("refused, with revoked")
    expect(card(page, "Timeline")).to_contain_text("RevokedReported stolenby HALLMARK_ADMIN_KEY")
    expect(page.get_by_role("button", name="Revoke…")).to_have_count(0)
    assert '"code":"revoked"' in service.phone("stolen", "renew")

    press(page, "Undo the revocation…")
    confirm(page, "Restore", "Found again")
    expect(card(page, "Timeline")).to_contain_text("RestoredFound again")
    assert service.status(instance) == "allowed"


def test_activity_is_charted_until_the_instance_is_deleted(page: Page, service: Service) -> None:
    instance = service.enrol("busy")
    service.check({"Hallmark-Token": service.phone("busy", "token"), "X-Forwarded-For": "2001:db8:7::1"}, times=7)
    service.phone("busy", "renew", "--flaw", "repeated-counter")
    service.restart()
    open_console(page, service.link)
    visit(page, f"#instances/{instance}")
    activity = card(page, "Activity")
    for name, last_column in [("Day", "23"), ("Week", "27"), ("All", "30")]:
        activity.get_by_role("radio", name=name).check()
        expect(activity.get_by_role("slider")).to_have_attribute("aria-valuemax", last_column)
        expect(activity.locator(".legend li")).to_contain_text(["Refused 1", "Tokens issued", "Accepted 7"])
    expect(row(activity, "api")).to_have_text(["api", "valid", "7"])
    card(page, "Networks").get_by_role("link", name="2001:db8:7::/48").click()
    expect_listed(page, [instance])

    service.admin("DELETE", f"instances/{instance}")
    listed(page).click()
    expect(page.get_by_role("alert")).to_contain_text("It has been deleted")
    expect(card(page, "Timeline")).to_contain_text("Deleted")
    expect(page.get_by_role("button", name="Revoke…")).to_have_count(0)


def test_the_timeline_comes_in_pages(page: Page, service: Service) -> None:
    instance = service.enrol("phone")
    service.restart()
    for action in ["revoke", "unrevoke"]:
        service.admin("POST", f"instances/{instance}/{action}")
        time.sleep(1)
    # One entry makes a page here, because a real page's worth would take ten seconds to make.
    page.route("**/timeline?*", lambda route: route.continue_(url=route.request.url.replace("limit=10", "limit=1")))
    open_console(page, service.link)
    visit(page, f"#instances/{instance}")
    rows = card(page, "Timeline").locator("tbody tr")
    expect(rows).to_contain_text(["Restored"])
    press(page, "Show older")
    expect(rows.nth(1)).to_be_focused()
    expect(rows.filter(has_text="Revoked")).to_have_count(1)
    expect(rows.filter(has_text="Restored")).to_have_count(1)


def test_a_long_list_comes_in_pages(page: Page, demo_link: str) -> None:
    open_console(page, demo_link, "Instances")
    links = listed(page, "All instances")
    expect(links).to_have_count(25)
    press(page, "Show more")
    expect(links.nth(25)).to_be_focused()
    assert len(set(links.all_inner_texts())) == 50


def test_markup_from_a_device_or_an_operator_is_shown_as_text(page: Page, service: Service) -> None:
    model, version = f"model{MARKUP}", f"1{MARKUP}"
    account, reason = (f"{name}{MARKUP}/?a=%41&b=+#key=\"'\u202e{'w' * 150}" for name in ["account", "reason"])
    instance = service.enrol("odd", "--model", model, "--app-version", version)
    service.tie("odd", account)
    service.report({"stage": "attest", "outcome": "failed"}, model=model, app_version=version)
    service.restart()
    alerts: list[str] = []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))

    def expect_as_text(title: str, *strings: str) -> None:
        for string in strings:
            expect(card(page, title)).to_contain_text(string)
        expect(page.locator("#view").locator("img, b")).to_have_count(0)

    open_console(page, service.link)
    expect_as_text("Failures on phones", "1<img src=x")
    go_to(page, "Instances")
    expect_as_text("All instances", model, version, account)
    page.get_by_role("link", name=instance[:16]).click()
    expect_as_text("Phone", model, version)
    expect_as_text("Account", account)
    press(page, "Ban the account…")
    expect(page.get_by_role("dialog")).to_contain_text(account)
    confirm(page, "Ban", reason)
    expect(news(page, "The account is banned")).to_be_visible()
    press(page, "Keep revoked…")
    confirm(page, "Revoke", reason)
    expect_as_text("Timeline", reason)
    card(page, "Account").get_by_role("link").click()
    expect(page.get_by_role("searchbox")).to_have_value(account)
    expect_as_text("Its instances", account)
    expect_as_text("Changes", reason)
    page.get_by_role("link", name="Filter in the audit trail").click()
    expect_as_text("Entries", reason)
    page.set_viewport_size({"width": 375, "height": 700})
    for view in ["Audit trail", "Instances"]:
        go_to(page, view)
        expect(page.get_by_role("table")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, view
    service.enrol("other", "--model", model, "--app-version", version)
    go_to(page, "Policy")
    editor(page).fill("{ minimum_os_version: '99' }")
    press(page, "Preview")
    expect_as_text("Effect on today’s instances", model, version)
    assert alerts == []
