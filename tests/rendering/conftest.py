"""Headless Chromium, on local files. A page that asks for anything else fails its test."""

import os
import shutil
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


# Playwright keeps an event loop running, which must end before another module's async tests.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def contexts(browser):
    """One for each kind of device, as starting one is most of a test's time."""
    return {}


@pytest.fixture
def show(browser, contexts, tmp_path):
    """Opens HTML, and gives the page. Its options are those of a Playwright context."""
    faults, numbers, pages = [], count(), []

    def route(request):
        if request.request.url.startswith((tmp_path / "page").as_uri()):
            request.continue_()
        else:
            faults.append(f"requested {request.request.url}")
            request.abort()

    listeners = {
        "pageerror": lambda error: faults.append(str(error)),
        # What the content security policy blocks is reported here, and never becomes a request.
        "console": lambda message: message.type == "error" and faults.append(message.text),
    }

    def open_page(html, width=1200, height=700, **options):
        kind = tuple(sorted(options.items()))
        if kind not in contexts:
            contexts[kind] = browser.new_context(**options).new_page()
        page = contexts[kind]
        if page not in pages:
            pages.append(page)
            page.context.route("**/*", route)
            for event, listener in listeners.items():
                page.on(event, listener)
        path = tmp_path / f"page{next(numbers)}.html"
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": height})
        page.mouse.move(0, 0)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.context.unroute_all()
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert faults == []
