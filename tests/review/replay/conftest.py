import pytest
from playwright.sync_api import sync_playwright

from tests.support import program, run


@pytest.fixture(scope="package")
def brawl(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "brawl.jsonl"
    run("wanderer", "simulate", "--policy=brawler", "--duration=30m", "--seed=3", "--out", path)
    return path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def visit(browser):
    """Open a page, which must raise no error and fetch nothing."""
    problems, pages = [], []

    def visit(path, address="", width=1200):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda it: it.url == path.as_uri() or problems.append(it.url))
        page.goto(path.as_uri() + address)
        page.wait_for_selector("#stage.ready")
        return page

    yield visit
    for page in pages:
        page.close()
    assert not problems
