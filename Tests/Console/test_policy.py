from playwright.sync_api import Page, expect
from service import Service
from steps import SlowRequest, card, editor, go_to, open_console, press, row

EFFECT = "Effect on today’s instances"
MINIMUM = "{\n  // Retire iOS 16.\n  minimum_os_version: '17.0',\n}"


def apply(page: Page) -> None:
    press(page, "Apply…")
    press(page.get_by_role("dialog"), "Apply")


def test_preview_apply_and_roll_back(page: Page, service: Service) -> None:
    old = service.enrol("old", "--model", "iPhone10,3", "--os-version", "16.7")
    service.enrol("current")
    open_console(page, service.link, "Policy")
    expect(card(page, "History")).to_contain_text("No policy has been applied")
    editor(page).fill(MINIMUM)
    press(page, "Preview")
    effect = card(page, EFFECT)
    expect(effect).to_contain_text("lock out 1 more of the 2 instances seen in the last 30 days (50.0%)")
    expect(row(effect, "iPhone10,3")).to_have_text(["iPhone10,3", "0", "1", "1"])

    effect.get_by_role("link", name=old[:16]).click()
    expect(page.get_by_text("Policy accepts this instance")).to_be_visible()
    go_to(page, "Policy")
    press(page, "Apply…")
    page.get_by_label("Note for the history").fill("iOS 17 & up")
    press(page, "Apply")
    expect(page.get_by_text("Version 1 is in force")).to_be_visible()
    expect(row(card(page, "History"), "iOS 17 & up").last).to_have_text("In force")
    assert service.policy() == {"version": 1, "source": MINIMUM}

    press(page, "Roll back to version 0")
    expect(page.get_by_role("dialog")).to_contain_text("accept 1 instance again")
    press(page, "Roll back")
    expect(editor(page)).to_have_value("{}")
    assert service.policy() == {"version": 2, "source": "{}"}


def test_a_wrong_policy_is_explained_and_not_applied(page: Page, service: Service) -> None:
    open_console(page, service.link, "Policy")
    editor(page).fill("{ guards: { api: { mode: 'watch' } } }")
    press(page, "Preview")
    expect(card(page, EFFECT).get_by_role("alert")).to_contain_text("guards.api.mode must be one of")
    editor(page).fill("{ guards:")
    press(page, "Apply…")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    assert service.policy()["version"] == 0
    press(page, "Discard edits…")
    press(page, "Discard")
    expect(editor(page)).to_have_value("{}")


def test_a_lock_out_takes_force(page: Page, service: Service) -> None:
    open_console(page, service.link, "Policy")
    editor(page).fill("{ config: { enabled: false } }")
    apply(page)
    expect(page.get_by_role("dialog")).to_contain_text("turns the SDK off")
    assert service.policy()["version"] == 0
    page.get_by_label("Force it").check()
    press(page, "Apply")
    expect(page.get_by_text("Version 1 is in force")).to_be_visible()


def test_denying_most_devices_takes_force(page: Page, demo_link: str) -> None:
    open_console(page, demo_link, "Policy")
    editor(page).fill("{ minimum_os_version: '99' }")
    apply(page)
    expect(page.get_by_role("dialog")).to_contain_text("over half of the instances")
    expect(page.get_by_role("dialog")).to_contain_text("would start to enforce")
    expect(page.get_by_label("Force it")).to_be_focused()


def test_another_admins_change_is_never_overwritten_unseen(page: Page, service: Service) -> None:
    theirs = "{ minimum_app_version: '2.0' }"
    open_console(page, service.link, "Policy")
    editor(page).fill(MINIMUM)
    service.admin("PUT", "policy", theirs)
    apply(page)
    expect(page.get_by_role("status").filter(has_text="while you were editing")).to_contain_text(theirs)
    assert service.policy()["source"] == theirs

    press(page, "Keep my text")
    apply(page)
    expect(page.get_by_text("Version 2 is in force")).to_be_visible()
    assert service.policy()["source"] == MINIMUM

    editor(page).fill("{ /* second thoughts */ }")
    service.admin("PUT", "policy", theirs)
    go_to(page, "Overview")
    go_to(page, "Policy")
    press(page, "Discard mine for version 3")
    expect(editor(page)).to_have_value(theirs)


def test_leaving_with_edits_asks_first(page: Page, service: Service) -> None:
    open_console(page, service.link, "Policy")
    editor(page).fill(MINIMUM)
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("button", name="Sign out").click(no_wait_after=True)
    expect(editor(page)).to_have_value(MINIMUM)


def test_a_preview_of_older_text_is_dropped(page: Page, service: Service) -> None:
    open_console(page, service.link, "Policy")
    slow = SlowRequest(page, "**/policy/preview")
    with page.expect_request("**/policy/preview"):
        press(page, "Preview")
    editor(page).fill(MINIMUM)
    slow.finish()
    assert "No preview yet" in card(page, EFFECT).inner_text()


def test_a_long_history_comes_in_pages(page: Page, service: Service) -> None:
    for number in range(12):
        service.admin("PUT", "policy", f"{{ minimum_app_version: '{number}' }}")
    open_console(page, service.link, "Policy")
    press(page, "Show older")
    expect(card(page, "History").locator("td:first-child")).to_have_text([str(number) for number in range(12, -1, -1)])


def test_a_preview_says_whom_a_limit_would_have_hit(page: Page, service: Service) -> None:
    heavy = service.enrol("heavy")
    for phone, times in [("heavy", 9), ("light", 2)]:
        service.check({"Hallmark-Token": service.phone(phone, "token")}, times=times)
    service.restart()
    open_console(page, service.link, "Policy")
    effect = card(page, EFFECT)
    editor(page).fill("{ guards: { api: { quota: { requests: 50, seconds: 86400 } } } }")
    press(page, "Preview")
    expect(effect).to_contain_text("No threshold or guard limit would have hit any of the 2 instances")
    editor(page).fill("{ guards: { api: { quota: { requests: 5, seconds: 86400 } } } }")
    press(page, "Preview")
    expect(effect.get_by_role("link")).to_have_text([heavy[:16]])
    press(page, "Apply…")
    expect(page.get_by_role("dialog")).to_contain_text("guards.api.quota: 1 instance")
