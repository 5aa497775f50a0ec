"""The console and /docs, in a real Chromium."""

import re

import httpx
from playwright.sync_api import expect

from tests.processes import Service
from tests.stores import copy_store
from tests.utterances import LAUNDRY, RIDES

MARKUP = '<img src=x onerror="alert(1)">'


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def ask(page, utterance):
    page.get_by_label("Utterance").fill(utterance)
    page.keyboard.press("Enter")
    return page.get_by_label("Answer", exact=True)


def apply(page, label="Apply"):
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
    expect(page.get_by_text("is live")).to_be_visible()
    press(page, "Close")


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


def test_a_domain_is_added_edited_and_undone_and_its_text_stays_text(demo, page):
    before = demo.get("/readyz")["model_version"]
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{demo.url}/#domains/new")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Examples", exact=True).fill("\n".join([*RIDES, f"{MARKUP} taxi"]))
    press(page, "Preview the effect")
    expect(page.get_by_text("Nothing has changed yet")).to_be_visible()
    assert demo.get("/domains")["total"] == 12
    apply(page)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

    page.get_by_role("link", name="Edit").click()
    page.get_by_role("textbox", name="Examples").fill("\n".join(RIDES[:4]))
    press(page, "Preview the effect")
    apply(page)
    expect(page.get_by_role("heading", name="4 examples")).to_be_visible()

    for link in ("Try", "Domains", "Versions"):
        page.get_by_role("link", name=link, exact=True).click()
        if link == "Try":
            expect(ask(page, f"{MARKUP} a cab").get_by_role("heading", level=2)).to_have_text(
                MARKUP
            )
        expect(page).to_have_title(f"{'Try an utterance' if link == 'Try' else link} · hotroute")
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.get_by_role("cell", name=f"patch {MARKUP}")).to_be_visible()
    press(page, f"Restore version {before}")
    apply(page, "Restore")
    assert demo.get("/domains")["total"] == 12


def test_a_file_shows_its_effect_on_other_domains_before_it_is_applied(demo, page):
    taken = demo.get("/domains/music")["examples"][:9]
    rows = [f"{text};laundry" for text in LAUNDRY] + [f"{text};radio" for text in taken]
    page.goto(f"{demo.url}/#domains/upload")
    for content, shown in (("a;b\n1;2", "bot.csv"), ("\n".join(["Text;Label", *rows]), "")):
        file = {"name": "bot.csv", "mimeType": "text/csv", "buffer": content.encode()}
        page.get_by_label("File").set_input_files(file)
        if shown:
            expect(page.get_by_role("alert")).to_contain_text(shown)
    press(page, "Preview the effect")
    expect(page.locator(".regression")).to_contain_text("music goes from")
    apply(page, "Apply anyway")
    expect(page.get_by_text("14 domains")).to_be_visible()


def test_thousands_of_domains_are_searched_with_the_weakest_first(demo, page):
    domains = [
        {"name": f"skill {n}", "accuracy": 1 - n / 3000, "accuracy_samples": 5, "example_count": 9}
        for n in range(2500)
    ]

    def listing(route):
        start = int(route.request.url.rpartition("=")[2])
        route.fulfill(json={"domains": domains[start : start + 1000], "total": len(domains)})

    page.route("**/domains?*", listing)
    page.goto(f"{demo.url}/#domains")
    links = page.locator("tbody a")
    expect(links).to_have_count(100)
    expect(links.first).to_have_text("skill 2499")
    page.get_by_label("Search domains").fill("SKILL 1234")
    expect(links).to_have_text(["skill 1234"])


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
    expect(ask(page, example["utterance"]).locator("mark")).to_have_text("Osloplace")


def test_a_key_is_asked_for_until_it_is_right(demo, page, tmp_path):
    copy_store(demo.settings["redis_url"], tmp_path)
    with Service("--no-worker", data_dir=tmp_path, admin_key="right") as service:
        page.goto(service.url)
        for key in ("wrong", "right"):
            with page.expect_response("**/domains?*"):
                page.get_by_label("Key", exact=True).fill(key)
                page.keyboard.press("Enter")
        expect(ask(page, "play some jazz").get_by_role("heading", level=2)).to_have_text("music")


def test_the_api_page_sends_its_example_and_loads_nothing_from_elsewhere(demo, page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"{demo.url}/docs")
    page.get_by_text("/classify", exact=True).click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"domain": "weather"')
    assert all(url.startswith((demo.url, "data:")) for url in urls)


def test_every_example_of_the_api_page_works(demo):
    paths, sent = demo.get("/openapi.json")["paths"], 0
    for path, operations in paths.items():
        for method, operation in operations.items():
            for content in operation.get("requestBody", {}).get("content", {}).values():
                example, url = content["example"], path.replace("{name}", "parking")
                if isinstance(example, str):
                    reply = demo.http.post(url, params={"filename": "a.csv"}, content=example)
                else:
                    waits = "wait" in [each["name"] for each in operation.get("parameters", ())]
                    reply = demo.http.request(method, url + "?wait=300" * waits, json=example)
                assert reply.status_code == 200, (path, reply.text)
                sent += 1
    assert sent >= 10
