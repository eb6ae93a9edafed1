"""What a user does, and where they look."""

from playwright.sync_api import Locator, Page, Route, expect


def open_console(page: Page, link: str, view: str = "Overview") -> None:
    page.goto(link)
    go_to(page, view)


def go_to(page: Page, view: str) -> None:
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def card(page: Page, title: str) -> Locator:
    return page.get_by_role("region", name=title, exact=True)


def row(scope: Page | Locator, text: str) -> Locator:
    return scope.get_by_role("row").filter(has_text=text).get_by_role("cell")


def press(scope: Page | Locator, name: str) -> None:
    scope.get_by_role("button", name=name, exact=True).click()


def search(page: Page, text: str) -> None:
    page.get_by_role("searchbox").fill(text)
    press(page, "Search")


def visit(page: Page, fragment: str) -> None:
    """Follows a link into the console, which stays signed in."""
    expect(page.get_by_role("navigation")).to_be_visible()
    page.goto(page.url.split("#")[0] + fragment)


def listed(page: Page, title: str = "Matches") -> Locator:
    """The key hashes in a card's table."""
    return card(page, title).locator("td:first-child").get_by_role("link")


def expect_listed(page: Page, instances: list[str], title: str = "Matches") -> None:
    expect(listed(page, title)).to_have_text(sorted(instance[:16] for instance in instances))


def confirm(page: Page, verb: str, reason: str) -> None:
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Reason").fill(reason)
    press(dialog, verb)


def news(page: Page, text: str) -> Locator:
    return page.get_by_role("status").filter(has_text=text)


def editor(page: Page) -> Locator:
    return page.get_by_role("textbox", name="Policy document")


def inspect(page: Page, evidence: str) -> None:
    page.get_by_label("Attestation, assertion or receipt").fill(evidence)
    press(page, "Inspect")


class SlowRequest:
    """Holds back the next request that matches, as a slow network would."""

    def __init__(self, page: Page, pattern: str) -> None:
        self.page = page
        self.held: list[Route] = []
        page.route(pattern, lambda route: self.held.append(route), times=1)

    def finish(self) -> None:
        """Returns once the page has had the reply, and a turn to draw it."""
        (route,) = self.held
        with self.page.expect_request_finished(lambda request: request == route.request):
            route.continue_()
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestIdleCallback(done)))")
