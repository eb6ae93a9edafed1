from urllib.parse import urlsplit

from playwright.sync_api import Page, Route, expect
from service import Service
from steps import card, editor, go_to, open_console, press


def sign_in(page: Page, key: str) -> None:
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def test_only_an_operators_key_opens_it(page: Page, service: Service) -> None:
    backend_key = service.admin("POST", "keys", {"name": "api", "role": "backend"})["secret"]
    page.goto(service.console)
    for key, reason in [("wrong", "key is wrong"), (backend_key, "admin"), ("“pasted”", "a character that no key has")]:
        sign_in(page, key)
        expect(page.get_by_role("alert")).to_contain_text(reason)
        expect(page.get_by_role("navigation")).to_be_hidden()

    sign_in(page, f" {service.key} ")
    expect(card(page, "Guard: api")).to_be_visible()
    expect(page.get_by_label("API key")).to_have_value("")
    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    expect(page.get_by_text("Guard: api")).to_have_count(0)


def test_a_linked_key_is_kept_only_in_memory(page: Page, service: Service) -> None:
    urls: list[str] = []
    page.on("request", lambda request: urls.append(request.url.split("#")[0]))
    response = page.goto(service.link)
    expect(card(page, "Guard: api")).to_be_visible()
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert page.url == service.console

    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    for text in [page.content(), *urls, *(entry["url"] for entry in history)]:
        assert service.key[:16] not in text
    assert page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    assert page.evaluate("[sessionStorage.length, history.state, window.name]") == [0, None, ""]
    page.reload()
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_wrong_link_is_wiped_and_another_works_in_the_same_tab(page: Page, service: Service) -> None:
    page.goto(f"{service.console}#key=100%wrong")
    expect(page.get_by_role("alert")).to_contain_text("key is wrong")
    assert page.url == service.console
    page.goto(service.link)
    expect(card(page, "Guard: api")).to_be_visible()
    assert page.url == service.console


def test_a_revoked_key_asks_for_another_and_edits_survive(page: Page, service: Service) -> None:
    key = service.admin("POST", "keys", {"name": "leaver", "role": "admin"})
    open_console(page, f"{service.console}#key={key['secret']}", "Policy")
    editor(page).fill("{ /* mine */ }")
    service.admin("DELETE", f"keys/{key['id']}")
    press(page, "Preview")
    expect(page.get_by_text("Your key no longer works")).to_be_visible()
    sign_in(page, service.key)
    expect(editor(page)).to_have_value("{ /* mine */ }")


def test_it_works_under_a_prefix(page: Page, service: Service) -> None:
    paths: list[str] = []

    def strip_prefix(route: Route) -> None:
        paths.append(urlsplit(route.request.url).path)
        route.fallback(url=route.request.url.replace("/ops/", "/", 1))

    page.route("**/*", strip_prefix)
    open_console(page, service.link.replace("/console", "/ops/console"), "Policy")
    expect(editor(page)).to_have_value("{}")
    assert [path for path in paths if not path.startswith("/ops/")] == []


def test_every_view_says_when_the_service_is_gone_and_recovers(page: Page, service: Service) -> None:
    open_console(page, service.link)
    expect(card(page, "Guard: api")).to_be_visible()
    service.stop()
    for view, title in {
        "Policy": "Could not load",
        "Overview": "out of date",
        "Audit trail": "Could not load",
        "Flagged": "Could not search",
        "Instances": "Could not search",
    }.items():
        go_to(page, view)
        expect(page.get_by_role("alert")).to_contain_text(title)
        expect(page.get_by_role("alert")).to_contain_text("The service does not answer")

    service.start()
    press(page, "Try again")
    expect(page.get_by_text("No instances yet")).to_be_visible()
    go_to(page, "Overview")
    expect(page.get_by_role("alert")).to_have_count(0)
