"""The console's Review page, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from hotroute.model.text.keys import text_key
from hotroute.service.store import open_store
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.browsing import (
    MARKUP,
    PHONE,
    apply,
    ask,
    assert_fits_and_stays_text,
    go,
    press,
    proxy,
    tab_to,
)
from tests.processes import Service
from tests.utterances import PARCELS

KNOWN = [
    "play something by Bach",
    "will it snow on Sunday",
    "wake me at half past five",
    "how do you say cheese in Dutch",
    "what is left in my savings account",
    "dim the bedroom lamp",
    "who won the derby",
    "add leeks to my list",
]


@pytest.fixture(scope="module")
def _logging(shared_service):
    with Service(
        "--no-worker", redis_url=shared_service.settings["redis_url"], traffic_days=1
    ) as s:
        yield s


@pytest.fixture
def logged(_logging, demo):
    """A second replica of the demo, with the traffic log on and empty."""
    _logging.classify("hello", min_version=demo.get("/readyz")["model_version"], log=False)
    yield _logging
    _logging.http.delete("/traffic").raise_for_status()


def upload(service, utterances, **fields):
    items = [{"utterance": utterance, **fields} for utterance in utterances]
    service.http.post("/traffic", json={"items": items}).raise_for_status()


def test_the_page_says_how_to_turn_the_log_on(demo, page):
    page.goto(f"{demo.url}/#review")
    expect(page.get_by_text("--traffic-days 7")).to_be_visible()
    expect(page.get_by_label("Live accuracy")).to_contain_text("None has been labelled")
    expect(page.get_by_role("button")).to_have_count(0)


def test_the_queue_is_labelled_by_keys_on_a_phone_behind_a_prefix_as_one_version(
    logged, page, tmp_path
):
    upload(logged, [f"{text} {MARKUP}" for text in KNOWN], enabled_domains=["music"])
    before = logged.get("/readyz")["model_version"]
    queue, keys = page.get_by_label("Queue"), page.keyboard
    message = queue.locator(".utterance")
    page.set_viewport_size(PHONE)
    with proxy(logged) as url:
        page.goto(f"{url}#review")
        expect(page.get_by_text("There is no review yet")).to_be_visible()
        tab_to(page, page.get_by_role("button", name="Review now"))
        keys.press("Enter")
        expect(queue).to_be_focused()
        items = logged.get("/review")["items"]
        texts, rights = [item["utterance"] for item in items], [item["domain"] for item in items]
        assert [item["reason"] == "sample" for item in items[:5]] == [0, 0, 1, 0, 0]
        # The random draw may pass over the two messages above its own, which then count too.
        with open_store(logged.settings["redis_url"], tmp_path) as store:
            drawn = len(TrafficLog(store).reviews.newest().draws[text_key(texts[2])])
        assert 1 <= drawn <= 3

        keys.type("ru")
        expect(message).to_have_text(texts[0])
        keys.type("a1s")  # A random message cannot be skipped.
        expect(message).to_have_text(texts[2])
        keys.type("r")
        runner_up = next(c["domain"] for c in items[1]["candidates"] if c["domain"] != rights[1])
        keys.type("dnothing like it\n")
        expect(queue.get_by_role("alert")).to_contain_text("No domain is named like")
        keys.press("Control+a")
        keys.type("FLIGH\ns")
        page.reload()
        expect(message).to_have_text(texts[5])
        assert_fits_and_stays_text(page)
        assert logged.get("/readyz")["model_version"] == before

        tab_to(page, queue.get_by_role("button", name="Apply 4 labels"))
        keys.press("Enter")
        expect(page.get_by_text(f"Version {before + 1} is live")).to_be_visible()
        keys.press("Enter")
        expect(page.get_by_label("Live accuracy")).to_contain_text(f"from {drawn} random sample")
        expect(queue).to_contain_text("No labels yet")
        expect(queue).to_contain_text("3 left")
        assert_fits_and_stays_text(page)
        expect(page.get_by_role("progressbar")).to_have_count(0)
    for text, domain in zip(texts, [rights[0], runner_up, None, "flights"], strict=False):
        learnt = logged.get(f"/domains/{domain or 'out_of_scope'}")["examples"]
        assert {"utterance": text, "enabled_domains": ["music"], "source": "feedback"} in learnt


def test_labels_stay_when_they_cannot_be_applied_and_a_double_click_labels_once(logged, page):
    upload(logged, KNOWN)
    logged.write("POST", "/review")
    page.route("**/feedback/batch", lambda route: route.abort())
    page.goto(f"{logged.url}/#review")
    page.get_by_role("button", name="Accept").dblclick()
    go(page, "Try")
    page.get_by_label("Utterance").press_sequentially("rural")
    go(page, "Review")
    press(page, "Apply 1 label")
    expect(page.get_by_role("dialog")).to_contain_text(
        "cannot be reached. Check that it is running.Nothing has changed"
    )
    press(page, "Close")
    expect(page.get_by_role("button", name="Apply 1 label")).to_be_enabled()


def test_a_follow_up_is_shown_with_its_context_and_its_label_makes_no_job(logged, page):
    upload(logged, ["and for Paris?"], context={"domain": "weather", "utterance": "rain in Oslo?"})
    logged.write("POST", "/review")
    page.goto(f"{logged.url}/#review")
    expect(page.get_by_text("After weather answered rain in Oslo?")).to_be_visible()
    page.get_by_role("button", name="Accept").click()
    press(page, "Apply 1 label")
    expect(page.get_by_text("1 follow-up counted, but not learnt")).to_be_visible()
    assert logged.get("/review")["items"] == []


def test_a_group_becomes_a_domain_without_the_messages_that_were_unticked(logged, page):
    upload(logged, [*KNOWN, *(f"{text} <b>" for text in PARCELS[::10])])
    logged.write("POST", "/review")
    review = logged.get("/review")
    stray, *kept = review["groups"][0]["utterances"]
    first = next(i for i, item in enumerate(review["items"]) if item["utterance"] in kept)
    page.set_viewport_size(PHONE)
    page.goto(f"{logged.url}/#review")
    groups = page.get_by_label("Missing domains")
    queue = page.get_by_label("Queue")
    expect(queue).to_be_focused()
    page.keyboard.type("r" * (first + 1))
    expect(queue.get_by_role("button", name=f"Apply {first + 1} label")).to_be_visible()
    tab_to(page, page.get_by_role("button", name="Show missing domains"))
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Domain name")).to_be_focused()
    page.keyboard.type("parcels")
    tab_to(page, groups.get_by_role("checkbox", name=stray, exact=True))
    page.keyboard.press("Space")
    assert_fits_and_stays_text(page)
    tab_to(page, groups.get_by_role("button", name="Preview the effect"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Effect on other domains")).to_be_visible()
    assert logged.get("/domains")["total"] == 12
    apply(page)
    assert logged.get("/domains/parcels")["examples"] == [
        {"utterance": text, "source": "feedback"} for text in kept
    ]
    expect(groups).not_to_contain_text(kept[0])
    expect(queue).to_contain_text(f"Apply {first} label" if first else "No labels yet")


@pytest.mark.parametrize("name", ["shopping_list", "out_of_scope"])
def test_a_group_joins_an_existing_domain_or_is_refused(logged, page, name):
    upload(logged, [*KNOWN, *PARCELS[::10]])
    logged.write("POST", "/review")
    utterances = logged.get("/review")["groups"][0]["utterances"]
    page.goto(f"{logged.url}/#review")
    page.get_by_label("Missing domains").locator("summary").first.click()
    page.get_by_label("Domain name").fill(name)
    press(page, "Preview the effect")
    apply(page)
    answer = logged.classify(utterances[0], log=False)
    assert answer["domain"] == (None if name == "out_of_scope" else name)


def test_accuracy_is_drawn_by_day_and_listed_by_domain_with_intervals(demo, page):
    def share(accuracy, samples, low, high):
        return {"accuracy": accuracy, "samples": samples, "interval": [low, high]}

    history = [
        {"date": "2026-03-01", **share(0.5, 10, 0.25, 0.75)},
        {"date": "2026-03-04", **share(0.9, 30, 0.75, 1.0)},
    ]
    domains = [
        {"name": "music", **share(1.0, 36, 0.9, 1.0)},
        {"name": MARKUP, **share(0.25, 4, 0.05, 0.7)},
    ]
    figures = share(0.8, 40, 0.65, 0.9) | {"days": 14, "domains": domains, "history": history}
    page.route("**/accuracy", lambda route: route.fulfill(json=figures))
    page.goto(f"{demo.url}/#review")
    card = page.get_by_label("Live accuracy")
    expect(card).to_contain_text("80%95% interval 65\u201390%, from 40 random samples")
    expect(card.get_by_role("cell")).to_have_text(
        [MARKUP, "25% 5\u201370%", "4", "music", "100% 90\u2013100%", "36"]
    )
    grid = {0.25: 1, 0.75: 3, 1.0: 4}
    heights = card.locator(".grid").evaluate_all("all => all.map(e => e.getAttribute('y1'))")
    for day, bar in zip(history, card.locator(".interval").all(), strict=True):
        ends = [bar.get_attribute(end) for end in ("y1", "y2")]
        assert ends == [heights[grid[end]] for end in day["interval"]]


def test_trying_an_utterance_logs_it_once_however_many_domains_are_ticked(logged, page):
    page.goto(logged.url)
    answer = ask(page, "play some jazz")
    page.get_by_label("music", exact=True).check()
    expect(answer.get_by_role("row", name="music enabled")).to_be_visible()
    assert [each["utterance"] for each in logged.get("/traffic")["items"]] == ["play some jazz"]
