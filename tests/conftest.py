import gc
import os
import signal

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.support import program

# A worker takes a file at a time, so these go first, and the workers finish together. The first
# three need different kernels, so that none compiles what another does. Files that mostly wait
# stand between the others, so that no core is idle.
LONGEST = (
    "review/foresight/test_forecast.py",
    "review/planner/test_policy.py",
    "review/worldmodel/test_model.py",
    "mudserver/net/test_login.py",
    "review/planner/test_worlds.py",
    "wanderer/test_remote.py",
    "review/worldmodel/test_rules.py",
    "mudserver/net/test_clock.py",
    "review/predictors/test_saved.py",
    "mudserver/net/test_page.py",
    "review/study/test_study.py",
    "mudserver/net/test_limits.py",
    "review/replay/test_browser.py",
    "mudserver/net/test_telnet.py",
    "review/sweep/test_sweep_command.py",
    "mudserver/net/test_clients.py",
    "review/sweep/test_cluster.py",
)

# A shell's background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every core has a worker already
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or hundreds of commands each compile the source
gc.set_threshold(1_000_000)  # logs and models are many objects, and little garbage

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since a test of a server or a browser often only waits."""
    return (yield) + 1


def pytest_collection_modifyitems(items):
    places = {f"tests/{name}": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))


@pytest.fixture(scope="module")
def window():
    """A window of Chromium, in which a tab opens in a third of the time that a window takes."""
    with sync_playwright() as playwright:
        window = playwright.chromium.launch(executable_path=program("chromium")).new_context()
        window.new_page()  # or it would close with each test's tab
        yield window


@pytest.fixture(scope="module", autouse=True)
def _own_garbage():
    """Keep one file's garbage from raising warnings in the next, and search the rest only once."""
    yield
    gc.collect()
    gc.freeze()
