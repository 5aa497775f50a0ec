"""The console and /docs, in a real Chromium."""

import re
from collections import Counter

import httpx
import pytest
from playwright.sync_api import expect

from tests.browsing import (
    PHONE,
    ask,
    broken_words,
    go,
    kept_by_tab,
    press,
    proxy,
)
from tests.processes import Service
from tests.stores import copy_store
from tests.utterances import RIDES


def test_an_utterance_is_tried_by_keyboard_and_corrected_in_one_click(demo, page):
    page.goto(demo.url)
    expect(page.get_by_label("Utterance")).to_be_focused()
    page.keyboard.type("what is on tonight\n")
    answer = page.get_by_label("Answer", exact=True)
    expect(answer.get_by_role("columnheader", name="Nearest example")).to_be_visible()
    page.get_by_label("sports", exact=True).press("Space")
    expect(answer.get_by_role("row", name="sports enabled")).to_be_visible()

    correction = answer.get_by_role("button", name="Should be this").first
    name = correction.get_attribute("aria-label").removeprefix("Should be this: ")
    correction.click()
    expect(page.get_by_text(f"Learnt as an example of {name}")).to_be_visible()
    assert demo.get(f"/domains/{name}")["examples"][-1]["utterance"] == "what is on tonight"


def test_ticks_answer_the_text_on_screen_and_feedback_counts_once(demo, page):
    def counted():
        return demo.metric("hotroute_feedback_total").get("alarm|correct", 0)

    before = counted()
    page.goto(demo.url)
    answer = ask(page, "play some jazz")
    page.get_by_label("Utterance").fill("wake me up at six")
    page.get_by_label("alarm", exact=True).check()
    expect(answer.get_by_role("heading", level=2)).to_have_text("alarm")
    answer.get_by_role("button", name="Right: alarm").dblclick()
    expect(page.get_by_text("Counted as right")).to_be_visible()
    page.reload()
    press(page, "Right: alarm")
    expect(page.get_by_text("counts no more")).to_be_visible()
    assert counted() == before + 1


def test_clear_undoes_the_restriction_and_swapping_the_only_tick_does_not(demo, page):
    page.goto(demo.url)
    answer, restrict = ask(page, "play some jazz"), page.get_by_label("Answer only these")
    verdict = answer.get_by_role("heading", level=2)
    restrict.check()
    expect(answer).to_contain_text("no domain is ticked")
    for name in ("alarm", "banking"):
        page.get_by_label(name, exact=True).check()
    expect(answer).to_contain_text("no enabled domain fits")
    press(page, "Clear")
    expect(verdict).to_have_text("music")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)

    page.get_by_label("alarm", exact=True).check()
    restrict.check()
    expect(verdict).to_have_text("No domain")
    page.get_by_label("alarm", exact=True).uncheck()
    page.get_by_label("banking", exact=True).check()
    expect(answer.get_by_role("row", name="banking enabled")).to_be_visible()
    expect(restrict).to_be_checked()


def test_teaching_learns_an_answers_own_domain_and_a_repeat_counts_once(demo, page):
    def teach(name, outcome):
        page.get_by_label("Another domain").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status").filter(has_text=outcome)).to_contain_text(utterance)
        expect(page.get_by_role("button", name="Teach")).to_be_enabled()

    before = Counter(demo.metric("hotroute_feedback_total"))
    page.goto(demo.url)
    expect(ask(page, utterance := "put on a tune").get_by_role("heading").first).to_have_text(
        "music"
    )
    teach("MUSIC", "Learnt as an example of music")
    assert demo.get("/domains/music")["examples"][-1]["utterance"] == utterance
    teach("music", "counts no more")

    answer = ask(page, utterance := "play a game of chess")
    expect(answer).not_to_contain_text("counts no more")
    teach("out_of_scope", "Learnt as an example of what is out of scope")
    teach("Out_Of_Scope", "counts no more")
    press(page, "Rightly refused")
    expect(answer).to_contain_text("counts no more")
    counted = Counter(demo.metric("hotroute_feedback_total")) - before
    assert {labels.partition("|")[0]: n for labels, n in counted.items()} == {"music": 1, "": 1}


def test_a_search_among_many_ticked_domains_shows_its_matches_with_the_exact_one_first(demo, page):
    names = ["CHECK_PINCODE", "COD", *(f"SKILL_{n}" for n in range(400))]
    listed = {"domains": [{"name": name} for name in names], "total": len(names)}
    page.route("**/domains?*", lambda route: route.fulfill(json=listed))
    page.goto(demo.url)
    boxes = page.locator(".choices label")
    expect(boxes).to_have_count(40)
    boxes.evaluate_all("all => all.slice(2, 17).forEach((each) => each.click())")
    page.get_by_label("Find a domain").fill("cod")
    expect(boxes).to_have_text(["COD", "CHECK_PINCODE"])
    expect(boxes.last).to_be_in_viewport()
    expect(page.get_by_text("hides 15 ticked domains")).to_be_visible()


def test_on_a_phone_a_tick_stays_under_the_finger_and_names_do_not_break_mid_word(demo, page):
    demo.add("CANCEL_TAXI_BOOKING_REQUEST", RIDES)
    page.set_viewport_size(PHONE)
    page.goto(demo.url)
    answer = ask(page, "cancel my cab, and translate that into French for my calendar")
    assert broken_words(page) == []
    restrict = page.get_by_label("Answer only these")
    restrict.scroll_into_view_if_needed()
    box = restrict.bounding_box()
    place = box["y"]
    page.get_by_label("weather", exact=True).check()
    page.mouse.click(box["x"] + 6, place + 6)  # `check` would scroll if it had to try again.
    expect(answer).to_contain_text("no enabled domain fits")
    assert restrict.bounding_box()["y"] == pytest.approx(place, abs=1)
    for section in ("Domains", "Versions"):
        go(page, section)
        expect(page.get_by_role("cell", name="CANCEL_TAXI").first).to_be_visible()
        assert broken_words(page) == []


def test_why_shows_the_example_that_refused_an_utterance(demo, page):
    page.goto(demo.url)
    press(ask(page, "play a game of chess with me"), "Should be refused")
    expect(page.get_by_text("Learnt as an example of what is out of scope")).to_be_visible()
    refusal = ask(page, "play a game of chess").get_by_role("table").filter(has_text="Refused by")
    expect(refusal.get_by_role("cell").first).to_have_text("play a game of chess with me")


def test_back_keeps_the_search_and_the_draft_and_closes_dialogs(demo, page):
    page.goto(f"{demo.url}/#domains")
    page.get_by_label("Search domains").fill("MÜSÏC")
    page.get_by_label("Order").select_option("By name")
    go(page, "music")
    go(page, "Edit")
    examples = page.get_by_role("textbox", name="Examples")
    stored = examples.input_value()
    examples.fill(f"{stored}spin a record")
    page.go_back()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.locator("tbody a")).to_have_text(["music"])
    expect(page.get_by_label("Search domains")).to_have_value("MÜSÏC")
    expect(page.get_by_label("Order")).to_have_value("By name")
    expect(page.get_by_role("dialog")).to_have_count(0)

    go(page, "music")
    go(page, "Edit")
    expect(examples).to_have_value(f"{stored}spin a record")
    page.reload()
    expect(examples).to_have_value(f"{stored}spin a record")
    press(page, "Discard the draft")
    expect(examples).to_have_value(stored)


def test_the_page_follows_the_model_until_no_domain_is_left(demo, page):
    page.goto(demo.url)
    answer = ask(page, "play some jazz")
    page.get_by_label("music", exact=True).check()
    names = [domain["name"] for domain in demo.get("/domains")["domains"]]
    job = demo.add_all([], delete=names)
    expect(page.get_by_role("banner")).to_contain_text(f"version {job['model_version']} ")
    expect(answer).to_contain_text("There are no domains yet")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    expect(page.get_by_role("checkbox", name="Hold a conversation")).to_be_visible()
    go(page, "Domains")
    expect(page.get_by_text("0 domains")).to_be_visible()
    expect(page.get_by_role("link", name="Add one")).to_be_visible()


def test_thousands_of_domains_are_searched_with_the_weakest_first(demo, page):
    domains = [
        {"name": f"skill {n}", "accuracy": 1 - n / 3000, "accuracy_samples": 5, "example_count": 9}
        for n in range(2500)
    ]
    domains[0]["name"] = "Café Tromsø"

    def listing(route):
        start = int(route.request.url.rpartition("=")[2])
        route.fulfill(json={"domains": domains[start : start + 1000], "total": len(domains)})

    page.route("**/domains?*", listing)
    page.goto(f"{demo.url}/#domains")
    links = page.locator("tbody a")
    expect(links).to_have_count(100)
    expect(links.first).to_have_text("skill 2499")
    press(page, "Show more (2,400 left)")
    links.last.scroll_into_view_if_needed()
    links.last.click()
    expect(page.get_by_role("alert")).to_contain_text("The Domains page lists them")
    page.go_back()
    expect(links).to_have_count(200)
    expect(links.last).to_be_in_viewport()
    for search, found in (("SKILL 1234", "skill 1234"), ("tromso cafe", "Café Tromsø")):
        page.get_by_label("Search domains").fill(search)
        expect(links).to_have_text([found])


def test_versions_older_than_the_newest_hundred_can_be_reached(demo, page):
    (made,) = demo.get("/versions", limit=1)["versions"]

    def listing(route):
        limit = int(httpx.URL(route.request.url).params.get("limit", 100))
        versions = [made | {"version": number} for number in range(150, 0, -1)]
        route.fulfill(json={"versions": versions[:limit]})

    page.route(re.compile(r"/versions(\?|$)"), listing)
    page.goto(f"{demo.url}/#versions")
    press(page, "Show more (50 left)")
    expect(page.get_by_role("button", name="Restore version 1", exact=True)).to_be_visible()


def test_slots_are_marked_exactly_after_an_emoji(demo, page):
    slot = {"name": "place", "start": 10, "end": 14}
    example = {"utterance": "🚕🚕 cab to Oslo", "slots": [slot]}
    job = demo.add("rides", [example, *RIDES])
    demo.get(f"/jobs/{job['expert_job']}", wait=300)
    page.goto(demo.url)
    page.get_by_label("Utterance").fill(example["utterance"])
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("Osloplace")


@pytest.fixture(scope="module")
def keyed(shared_service, tmp_path_factory):
    """The demo on SQLite, with both keys and no worker."""
    folder = tmp_path_factory.mktemp("keyed")
    copy_store(shared_service.settings["redis_url"], folder)
    with Service(
        "--no-worker", data_dir=folder, admin_key="right", api_key="weak", metrics_key="scrape"
    ) as service:
        yield service


def enter_key(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def test_a_wrong_key_is_called_wrong_and_the_working_one_stays(keyed, page):
    page.goto(keyed.url)
    enter_key(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is wrong.")
    enter_key(page, "scrape")
    expect(page.get_by_role("alert")).to_contain_text("That is the metrics key")
    enter_key(page, "weak")
    expect(page.get_by_text("Listing the domains needs the admin key")).to_be_visible()
    go(page, "Domains")
    enter_key(page, "weak")
    expect(page.get_by_role("alert")).to_contain_text("That key only classifies")
    enter_key(page, "right")
    expect(page.get_by_text("12 domains")).to_be_visible()

    press(page, "Change key")
    enter_key(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("That key is wrong")
    press(page, "Cancel")
    page.reload()
    expect(page.get_by_text("12 domains")).to_be_visible()


def test_arrows_only_browse_the_routers_and_a_routers_key_replaces_the_admin_key(keyed, page):
    for name in ("mall", "shop"):
        keyed.http.put(f"/routers/{name}").raise_for_status()
    key = keyed.http.post("/routers/shop/keys", json={"role": "admin"}).json()["key"]
    page.goto(f"{keyed.url}/#versions")
    enter_key(page, "right")
    visited = []
    page.on(
        "request", lambda request: request.is_navigation_request() and visited.append(request.url)
    )
    page.get_by_label("Router").focus()
    for name in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(name)
    expect(page.get_by_text("The first domain will make")).to_be_visible()
    assert visited == [f"{keyed.url}/routers/shop/"]

    page.goto(f"{keyed.url}/routers/shop")
    press(page, "Change key")
    enter_key(page, key)
    expect(page.get_by_label("Router")).to_have_count(0)
    assert key in kept_by_tab(page) and '"right"' not in kept_by_tab(page)


def test_without_an_admin_key_the_page_says_to_set_one_and_does_not_ask_for_it(page):
    with Service("--no-worker", api_key="weak") as service:
        page.goto(service.url)
        enter_key(page, "weak")
        expect(page.get_by_text("Listing the domains needs")).to_be_visible()
        go(page, "Domains")
        expect(page.get_by_role("alert")).to_contain_text("Set HOTROUTE_ADMIN_KEY")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_page_says_when_the_service_is_slow_or_away_and_goes_on_after(keyed, page):
    with proxy(keyed) as url:
        page.goto(url)
        enter_key(page, "right")
        answer = ask(page, "play some jazz")
        keyed.pause()
        page.get_by_label("Utterance").fill("wake me up at six")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Working…")).to_be_visible()
        keyed.kill()
        expect(answer.get_by_role("alert")).to_contain_text("cannot be reached")
        expect(page.get_by_role("banner")).to_contain_text("not reachable")
        expect(page.get_by_text("goes on when it is back")).to_be_visible()
        keyed.start()
        expect(answer.get_by_role("heading", level=2)).to_have_text("alarm")
        expect(page.get_by_role("banner")).to_contain_text("sqlite")
        expect(page.get_by_text("goes on when it is back")).to_have_count(0)
        expect(page.get_by_text("Working…")).to_be_hidden()


def test_the_api_page_sends_its_example_and_loads_nothing_from_elsewhere(demo, page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"{demo.url}/docs")
    page.get_by_text("/classify", exact=True).click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"domain": "weather"')
    assert all(url.startswith((demo.url, "data:")) for url in urls)
