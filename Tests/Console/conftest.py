import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright
from service import Program, Service

CHROMIUM = Path(os.environ.get("CHROMIUM", "/usr/bin/chromium"))

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    if not CHROMIUM.exists():
        reason = f"Chromium is not at {CHROMIUM}. Install it, or set CHROMIUM."
        if os.environ.get("REQUIRE_PROGRAMS"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Fails its test on any script error, breach of the content security policy, or request to a second origin."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    faults: list[str] = []
    origins: set[str] = set()

    def heed(message: ConsoleMessage) -> None:
        # Chromium logs each refusal by the API, which the page is there to explain.
        is_refusal = message.text.startswith("Failed to load resource") and "/v1/admin/" in message.location["url"]
        if message.type in ("error", "warning") and not is_refusal:
            faults.append(message.text)

    page.on("console", heed)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: origins.add(urlsplit(request.url).netloc))
    yield page
    context.close()
    assert faults == []
    assert len(origins) <= 1, origins


@pytest.fixture
def service(browser: Browser, tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Service]:
    service = Service(tmp_path, **getattr(request, "param", {}))
    yield service
    service.stop()


def run_demo(folder: Path) -> Iterator[Program]:
    invitation = r"(?s)(?P<link>http://\S+/console#key=[\w-]+).*terminal:(?P<commands>.*)Ctrl-C"
    demo = Program(["demo", "--serve"], invitation, folder)
    yield demo
    demo.stop()


@pytest.fixture(scope="session")
def demo(browser: Browser, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Program]:
    """Tests share this fleet, so they must not change its policy or its phones."""
    yield from run_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def own_demo(browser: Browser, tmp_path: Path) -> Iterator[Program]:
    yield from run_demo(tmp_path)


@pytest.fixture(scope="session")
def demo_link(demo: Program) -> str:
    return demo.match["link"]
