"""Starting a worker takes seconds, so most tests share one service, on a real Redis."""

import functools
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import Service, demo_domains, program
from tests.redis_server import RedisServer

# Tests run side by side, where idle threads that spin would take most of the time.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Some tests import it before hotroute.

SLOW_FILES = ("test_console", "test_docs", "test_faults", "test_one_engine", "test_stores")


def pytest_collection_modifyitems(items):
    """Slow files start first, so that no process is left with one at the end."""
    items.sort(key=lambda item: not item.path.name.startswith(SLOW_FILES))


@pytest.fixture(scope="session")
def shared_service(tmp_path_factory):
    with (
        RedisServer(tmp_path_factory.mktemp("redis"), "--appendfsync", "no") as redis,
        Service(redis_url=redis.url, no_auto_rebuild=True) as service,
    ):
        service.add_all(demo_domains())
        yield service


@pytest.fixture
def demo(shared_service):
    """It serves the demo's domains, without experts. Version numbers go on from test to test."""
    before = shared_service.get("/readyz")["model_version"]
    yield shared_service
    jobs = shared_service.get("/jobs", limit=1)["jobs"]
    while jobs and jobs[0]["status"] in ("queued", "running"):
        shared_service.http.delete(f"/jobs/{jobs[0]['id']}")
        jobs = shared_service.get("/jobs", limit=1)["jobs"]
    shared_service.http.delete("/traffic").raise_for_status()  # Labelled samples too.
    if shared_service.get("/versions", limit=1)["versions"][0]["version"] != before:
        shared_service.write("POST", "/versions/1/restore")


@pytest.fixture(scope="session")
def _opened_once():
    from hotroute.model.encoders.loading import open_encoder

    return functools.cache(open_encoder)


@pytest.fixture
def encoders_open_once(_opened_once, monkeypatch):
    monkeypatch.setattr("hotroute.model.encoders.loading.open_encoder", _opened_once)


@pytest.fixture(scope="module")
def browser():
    # The headless shell draws no window around a page, so a test's page opens in half the time.
    path = shutil.which("chromium-headless-shell") or program("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """An error in a script, or a breach of the content security policy, fails the test."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
    yield page
    page.close()
    assert not problems
