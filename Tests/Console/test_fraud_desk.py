"""An investigator finds the demo's token-sharing bot, and answers a fraud desk's eight questions."""

import re
import shlex
import subprocess

from playwright.sync_api import Page, expect
from service import ENVIRONMENT, Program
from steps import card, confirm, go_to, listed, news, open_console, press, row, search

ACCOUNT = "user-4711"


def reinstall(demo: Program, phone: str) -> str:
    """Enrols a new key for the bot's account, with the first command that the demo suggests."""
    command = shlex.split(demo.match["commands"].strip().splitlines()[0]) + ["--phone", phone, "--account", ACCOUNT]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=60).stdout


def test_the_demos_bot_is_found_explained_banned_and_let_back(page: Page, own_demo: Program) -> None:
    # Which installs are flagged now?
    open_console(page, own_demo.match["link"], "Flagged")
    worst = card(page, "Worst first").locator("tbody tr").first
    expect(worst).to_contain_text(f"Flaggedmany_networks{ACCOUNT}Vouched for")
    bot = worst.get_by_role("link").first.inner_text()
    worst.get_by_role("link", name=bot).click()

    # Is one token being shared among many senders?
    expect(card(page, "Findings")).to_contain_text("Its requests came from 40 networks within an hour")
    expect(card(page, "Networks")).to_contain_text("40 in the last 30 days")

    # What did this install do, and when?
    timeline = card(page, "Timeline")
    expect(timeline.locator("tbody tr").last).to_contain_text(re.compile(r"\d\d:\d\d:\d\d"))
    for event in ["Renewed its tokenfrom 198.18.0.23", "New findingmany_networks"]:
        expect(timeline).to_contain_text(event)
    activity = card(page, "Activity")
    expect(activity.locator(".legend")).to_contain_text(re.compile(r"Accepted \d{3}"))
    expect(row(activity, "payments")).to_have_text(["payments", "valid", "1"])

    # Where from, and who else came from there?
    expect(listed(page, "Same networks")).to_have_count(2)
    card(page, "Networks").get_by_role("link", name="198.18.1.0/24").click()
    expect(listed(page)).to_have_count(2)
    impostor = card(page, "Matches").get_by_role("row").filter(has_text="user-1001App’s claim")
    impostor.get_by_role("link").first.click()
    expect(card(page, "Account")).to_contain_text("Only the app claims this account")
    expect(page.get_by_role("button", name=re.compile("Revoke|Ban"))).to_have_text(["Revoke…"])

    # Which installs has this account used?
    search(page, bot)
    expect(card(page, "Same account")).to_contain_text("Android")
    card(page, "Account").get_by_role("link", name=ACCOUNT).click()
    expect(card(page, "Its instances").get_by_text("Vouched for", exact=True)).to_have_count(2)
    listed(page, "Its instances").filter(has_text=bot).click()

    # Which installs enrolled during the attack?
    enrolled = card(page, "Phone").locator("dt:text-is('Enrolled') + dd").inner_text()
    minute = page.evaluate("(text) => new Date(text).toLocaleString('sv').slice(0, 16).replace(' ', 'T')", enrolled)
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Address or network").fill("198.18.0.23")
    page.get_by_label("Enrolled before").fill(minute)
    press(page, "Apply filters")
    # The owner's other phone may have enrolled in the minute before.
    expect(card(page, "Matches")).to_contain_text(re.compile("Nothing matches|1 instance"))
    expect(listed(page).filter(has_text=bot)).to_have_count(0)
    page.get_by_label("Enrolled before").clear()
    page.get_by_label("Enrolled after").fill(minute)
    press(page, "Apply filters")
    listed(page).filter(has_text=bot).click()

    # Can we stop this person?
    press(page, "Ban the account…")
    confirm(page, "Ban", "Shares its token with a botnet")
    expect(news(page, "The account is banned")).to_contain_text("That revoked 2 instances")
    expect(page.get_by_role("alert")).to_contain_text("refused, with revoked")
    assert '"code":"revoked"' in reinstall(own_demo, "banned")
    go_to(page, "Flagged")
    expect(listed(page, "Worst first").first).to_be_visible()
    expect(listed(page, "Worst first").filter(has_text=bot)).to_have_count(0)

    # Who banned this customer, why, and can we undo it?
    go_to(page, "Accounts")
    search(page, ACCOUNT)
    expect(card(page, "Standing")).to_contain_text("BannedSince")
    expect(row(card(page, "Changes"), "Ban account")).to_contain_text(["first admin", "Shares its token with a botnet"])
    press(page, "Lift the ban…")
    confirm(page, "Lift the ban", "The appeal was upheld")
    expect(news(page, "The ban is lifted")).to_be_visible()
    expect(card(page, "Changes")).to_contain_text("The appeal was upheld")
    expect(row(card(page, "Its instances"), bot).nth(1)).to_contain_text("Flagged")
    expect(card(page, "Its instances")).not_to_contain_text("Revoked")
    assert '"token"' in reinstall(own_demo, "forgiven")

    # Have we erased this customer?
    expect(card(page, "Standing")).to_contain_text("ErasedNever")
    press(page, "Erase…")
    page.get_by_label("Type “erase”").fill("erase")
    confirm(page, "Erase for good", f"{ACCOUNT} asked for it")
    expect(card(page, "Standing")).to_contain_text(re.compile(r"Instances0BannedNoErased\d"))
    go_to(page, "Audit trail")
    expect(card(page, "Entries")).to_contain_text("Erase account")
    expect(card(page, "Entries")).not_to_contain_text(ACCOUNT)
