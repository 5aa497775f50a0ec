"""Every write of the console under a double click, a reload and an outage, in a real Chromium.

Two replicas on Redis answer in turn, as behind a load balancer.
"""

import re
from collections import Counter
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.console_flows import FLOWS, SETTINGS, bots_of, button
from tests.processes import Service
from tests.redis_server import RedisServer
from tests.stores import eventually

UNAPPLIED = re.compile("not (been )?applied", re.IGNORECASE)


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--appendfsync", "no") as server:
        yield server


@pytest.fixture(scope="module")
def new_bot(redis):
    with (
        Service(redis_url=redis.url, **SETTINGS) as first,
        Service("--no-worker", redis_url=redis.url, **SETTINGS) as second,
        bots_of(first, second) as make,
    ):
        yield make


def is_write(request):
    reads = request.method == "GET" or "dry_run=true" in request.url
    return not reads and not re.search(r"/(classify|files)\b", request.url)


def is_of(flow, request):
    method, path = flow.request.split()
    return (
        is_write(request) and request.method == method and f"/{path.split('?')[0]}" in request.url
    )


def writes_of(page, flow):
    """The writes that the page sends from now on, but for the review that follows new labels."""
    sent = []

    def record(request):
        if is_of(flow, request) or (is_write(request) and not request.url.endswith("/review")):
            sent.append(request)

    page.on("request", record)
    return sent


def test_no_write_of_the_console_is_missing_from_the_flows():
    sending = re.compile(r'(?:method: |call\()"(POST|PUT|PATCH|DELETE)",(?!.*dry_run=true)')
    found = Counter(
        (path.name, method)
        for path in files("hotroute.service.http").joinpath("console").iterdir()
        for method in sending.findall(path.read_text())
    )
    walked = {(flow.source, flow.request) for flow in FLOWS.values()}
    harmless = [("try.js", "POST"), ("upload.js", "POST")]  # Classifying, and reading a file.
    # A dry run, labels that are only counted, and cancelling a dry run. None makes a version.
    harmless += [("queue.js", "POST"), ("queue.js", "POST"), ("writer.js", "DELETE")]
    assert found == Counter([*((file, sent.split()[0]) for file, sent in walked), *harmless])


@pytest.mark.parametrize("flow", FLOWS.values(), ids=FLOWS)
def test_a_double_click_writes_once(new_bot, page, flow):
    sent = writes_of(page, flow)
    go, has_effect = flow.start(page, new_bot())
    go.hover()
    assert not sent and not has_effect()
    # The second click comes after the page has answered the first, and lands on whatever is there.
    page.mouse.down(), page.mouse.up()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    expect(page.get_by_text(flow.done)).to_be_visible()
    page.mouse.down(click_count=3), page.mouse.up(click_count=3)
    expect(page.get_by_text(flow.done)).to_be_visible()
    assert has_effect()
    assert [is_of(flow, request) for request in sent] == [True]


def reload_during(page, flow, go, moment):
    """Presses the button, and reloads the page while it waits at that moment."""
    held = []

    def hold(route):
        request = route.request
        polls = moment == "job is known" and "/jobs/" in request.url
        if held or not (polls or (moment != "job is known" and is_of(flow, request))):
            return route.fallback()
        if moment == "reply is lost":
            assert route.fetch().ok
        held.append(route)
        return None

    go.hover()
    page.route("**/*", hold)
    go.click()
    eventually(lambda: page.wait_for_timeout(10) or held)
    page.reload()


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        *((name, "reply is lost") for name in FLOWS),
        ("edit", "job is known"),
        ("labels", "job is known"),
    ],
)
def test_a_reload_during_a_write_shows_its_true_outcome(new_bot, page, name, moment):
    flow = FLOWS[name]
    sent = writes_of(page, flow)
    go, has_effect = flow.start(page, new_bot())
    reload_during(page, flow, go, moment)
    if name == "rightly_refused":
        go.click()
    expect(page.get_by_text(flow.after_reload or flow.done)).to_be_visible()
    expect(page.get_by_role("heading", level=1)).not_to_have_text("That did not load")
    expect(page.get_by_text(UNAPPLIED)).to_have_count(0)
    eventually(has_effect)
    assert len(sent) == 1


@pytest.mark.parametrize("name", ["edit", "labels"])
def test_a_reload_before_a_write_arrives_says_so_and_keeps_the_work(new_bot, page, name):
    go, has_effect = FLOWS[name].start(page, new_bot())
    reload_during(page, FLOWS[name], go, "request is lost")
    expect(page.get_by_label("Notices")).to_contain_text("Nothing has changed")
    expect(page.get_by_text(UNAPPLIED)).to_be_visible()
    assert not has_effect()
    button(page, "Dismiss").click()
    if name == "edit":
        button(page, "Preview the effect").click()
    go.click()
    expect(page.get_by_text("is live")).to_be_visible()
    assert has_effect()


def test_a_write_while_the_store_is_down_says_so_and_works_when_it_is_back(new_bot, redis, browser):
    """Each flow has a tab of its own, so that one outage serves them all."""
    with browser.new_context() as context:
        errors, tabs = [], {}
        context.on("weberror", lambda error: errors.append(error.error))
        for name, flow in FLOWS.items():
            page = context.new_page()
            go, has_effect = flow.start(page, new_bot())
            expect(go).to_be_enabled()
            tabs[name] = (page, go, has_effect)
        del tabs["rightly_refused"]  # Counting needs no store.

        redis.command("SAVE")
        redis.kill()
        try:
            for _, go, _ in tabs.values():
                go.click()
            for name, (page, _, _) in tabs.items():
                expect(page.get_by_role("alert"), name).to_contain_text("Redis cannot be used")
                expect(page.get_by_text("The store cannot be reached. Classifying")).to_be_visible()
                expect(page.get_by_text(FLOWS[name].done)).to_have_count(0)
        finally:
            redis.start()

        for name, (page, go, has_effect) in tabs.items():
            expect(page.locator("#outage"), name).to_be_empty()
            expect(go, name).to_be_visible()
            expect(page.get_by_role("alert").filter(has_text="Redis"), name).to_have_count(0)
            assert not has_effect(), name
            go.click()
            expect(page.get_by_text(FLOWS[name].done), name).to_be_visible()
            expect(page.get_by_role("alert"), name).to_have_count(0)
            assert has_effect(), name
            page.close()
    assert not errors
