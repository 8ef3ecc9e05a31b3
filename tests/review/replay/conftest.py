import pytest

from tests.support import run


@pytest.fixture(scope="package")
def brawl(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "brawl.jsonl"
    run("wanderer", "simulate", "--policy=brawler", "--duration=30m", "--seed=3", "--out", path)
    return path


@pytest.fixture
def visit(window):
    """Open a page, which must raise no error and fetch nothing."""
    problems, pages = [], []

    def visit(path, address="", width=1200):
        pages.append(page := window.new_page())
        page.set_viewport_size({"width": width, "height": 900})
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
