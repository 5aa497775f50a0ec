"""Changing domains in the console, in a real Chromium."""

import random

import pytest
from playwright.sync_api import expect

from tests.browsing import (
    MARKUP,
    PHONE,
    apply,
    ask,
    assert_fits_and_stays_text,
    choose_file,
    go,
    press,
    proxy,
    tab_to,
)
from tests.utterances import LAUNDRY, RIDES


def slot(name, value, utterance, **more):
    start = utterance.rindex(value)
    return {"name": name, "start": start, "end": start + len(value), **more}


def edited(page, cases):
    """For each pair of stored examples and the editor's lines, what the reworded ones become."""
    script = """async (cases) => {
      const { lineEdits, utteranceOf } = await import("./console/edits.js");
      return cases.map(([stored, lines]) =>
        lineEdits(stored, stored.map(utteranceOf), lines).edited.map((edit) => edit.now));
    }"""
    return page.evaluate(script, [list(case) for case in cases])


def test_a_domain_is_added_and_undone_by_keyboard_on_a_phone_behind_a_prefix(demo, page):
    def enter(role, name):
        tab_to(page, page.get_by_role(role, name=name, exact=True))
        assert_fits_and_stays_text(page)
        page.keyboard.press("Enter")

    def confirm(label):
        enter("button", label)
        expect(page.get_by_text("is live")).to_be_visible()
        page.keyboard.press("Enter")

    before = demo.get("/readyz")["model_version"]
    page.set_viewport_size(PHONE)
    with proxy(demo) as url:
        page.goto(url)
        expect(page.get_by_label("Utterance")).to_be_focused()
        enter("link", "Domains")
        enter("link", "Add a domain")
        expect(page.get_by_label("Name", exact=True)).to_be_focused()
        page.keyboard.type(MARKUP)
        tab_to(page, page.get_by_role("textbox", name="Examples"))
        page.keyboard.insert_text("\n".join([*RIDES, f"{MARKUP} taxi"]))
        enter("button", "Preview the effect")
        expect(page.get_by_text("Nothing has changed yet")).to_be_visible()
        assert demo.get("/domains")["total"] == 12
        confirm("Apply")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

        enter("link", "Try")
        expect(ask(page, f"{MARKUP} a cab").get_by_role("heading", level=2)).to_have_text(MARKUP)
        enter("link", "Domains")
        expect(page.get_by_text("13 domains")).to_be_visible()
        expect(page.get_by_role("link", name=MARKUP, exact=True)).to_be_visible()
        enter("link", "Versions")
        expect(page.get_by_role("cell", name=f"add {MARKUP}")).to_be_visible()
        enter("button", f"Restore version {before}")
        expect(page.get_by_role("dialog")).to_contain_text(f"It removes 1 domain{MARKUP}")
        confirm("Restore")
    assert demo.get("/domains")["total"] == 12


def test_an_edited_line_keeps_its_fields_and_the_slots_whose_words_remain(demo, page):
    moved, cut = "🚕 a cab from Oslo to Oslo", "taxi to Bergen at noon"
    fields = {"intent": "book", "source": "feedback", "enabled_domains": ["music"]}
    examples = [
        {"utterance": moved, "slots": [slot("to", "Oslo", moved, canonical="OSL")], **fields},
        {"utterance": cut, "slots": [slot("to", "Bergen", cut), slot("at", "noon", cut)]},
        {"utterance": "a minicab please", "source": "feedback"},
    ]
    # Only the stored examples matter here, so their experts are not waited for.
    demo.http.delete(f"/jobs/{demo.add('rides', [*examples, *RIDES])['expert_job']}")
    page.goto(f"{demo.url}/#domains/edit/rides")
    moved, cut = "get me 🚕🚕 a cab from Oslo to Oslo now", "a taxi to Bergenhus at noon"
    lines = [cut, moved, "a minicab please", *RIDES[1:], "hail me a rickshaw"]
    page.get_by_role("textbox", name="Examples").fill("\n".join(lines))
    go(page, "Try")
    expect(page.get_by_label("Utterance")).to_be_visible()
    learnt = {"utterance": "is my uber here yet", "source": "feedback"}
    demo.http.delete(
        f"/jobs/{demo.write('PATCH', '/domains/rides', {'add_examples': [learnt]})['expert_job']}"
    )
    page.go_back()
    page.get_by_role("button", name="Preview the effect").dblclick()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".caution")).to_have_text(
        [f"“{cut}” loses its slot “to”, because “Bergen” is no longer in it."]
    )
    expect(dialog.locator(".prose td:first-child")).to_have_text(
        ["Edited", "Edited", "Removed", "Added"]
    )
    apply(page)
    expect(page.get_by_role("heading", name="14 examples")).to_be_visible()
    assert [each for each in demo.get("/domains/rides")["examples"] if isinstance(each, dict)] == [
        examples[2],
        learnt,
        {"utterance": cut, "slots": [slot("at", "noon", cut)]},
        {"utterance": moved, "slots": [slot("to", "Oslo", moved, canonical="OSL")], **fields},
    ]


def test_any_words_put_around_slots_leave_each_on_its_own_words(demo, page):
    rng, words = random.Random(0), ["to", "🚕", "Oslofjord", "é", "from", "the", "😀😀", "at"]
    cases = []
    for _ in range(200):
        old = f"take me {rng.choice(words)} Oslo {rng.choice(words)} New York please"
        parts = [" ".join(rng.choices(words, k=rng.randrange(3))) for _ in range(2)]
        new = f"{parts[0]} {old.replace(' New', f' {parts[1]} New')}".strip()
        slots = [slot("from", "Oslo ", old), slot("to", "New York", old)]
        slots[0]["end"] -= 1
        cases.append(([{"utterance": old, "slots": slots}], [f"{new} now"]))
    page.goto(demo.url)
    for (_, (new,)), (example,) in zip(cases, edited(page, cases), strict=True):
        assert example["utterance"] == new
        assert [new[s["start"] : s["end"] + 1] for s in example["slots"]] == ["Oslo ", "New York "]


def test_a_rewritten_line_is_found_by_its_slots_words_among_many_deleted_lines(demo, page):
    old, new = "weather in Oslo", "is it going to be raining over Oslo later"
    examples = [f"line {n}" for n in range(3000)]
    examples.append({"utterance": old, "slots": [slot("city", "Oslo", old)]})
    page.goto(demo.url)
    assert edited(page, [(examples, [new])]) == [
        [{"utterance": new, "slots": [slot("city", "Oslo", new)]}]
    ]


def test_an_import_keeps_settings_and_learnt_examples_and_shows_what_goes(demo, page):
    settings = {"description": "Washing", "availability": "enabled_only", "metadata": {"a": 1}}
    learnt = {"utterance": "are my socks dry", "source": "feedback"}
    demo.add("home/laundry", [*LAUNDRY, learnt], **settings)
    page.goto(f"{demo.url}/#domains/upload")
    choose_file(page, ["a;b", "1;2"])
    expect(page.get_by_role("alert")).to_contain_text("bot.csv")
    choose_file(page, ["Text;Label", *(f"{t};laundry" for t in [*LAUNDRY[2:], "spin my shirts"])])
    expect(page.get_by_role("heading", name="1 domain in bot.csv")).to_be_visible()
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Prefix").fill("home/")
    press(page, "Preview the effect")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("deletion")).to_have_text(LAUNDRY[:2])
    expect(dialog.locator(".caution")).to_contain_text("choose “Add to their examples”")
    press(page, "Cancel")

    page.get_by_label("Add to their examples").check()
    press(page, "Preview the effect")
    apply(page)
    expect(page.get_by_text("13 domains")).to_be_visible()
    stored = demo.get("/domains/home/laundry")
    assert stored["examples"] == [*LAUNDRY, learnt, "spin my shirts"]
    assert stored.items() >= settings.items()


def test_the_gate_speaks_in_whole_sentences_and_in_the_pages_words(demo, page):
    name, twin = "radio " + "station " * 12 + "one", "wireless"
    taken = demo.get("/domains/music")["examples"][:9]
    page.goto(f"{demo.url}/#domains/upload")
    choose_file(page, ["Text;Label", *(f"{t};{each}" for each in (name, twin) for t in taken)])
    press(page, "Preview the effect")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".regression")).to_contain_text("music goes from")
    expect(dialog.locator(".caution").filter(has_text="overlaps").first).to_contain_text(name)
    for api_words in ("…", '"force"', '"overlaps"', "enabled_domains"):
        expect(dialog).not_to_contain_text(api_words)
    apply(page, "Apply anyway")
    expect(page.get_by_text("14 domains")).to_be_visible()


@pytest.mark.parametrize("outcome", ["is live", "The store is full."])
def test_an_outcome_is_shown_after_failed_polls_and_a_closed_dialog(demo, page, outcome):
    failures, released = [], []

    def poll(route):
        if not released:
            failures.append(route.abort() if failures else route.fulfill(status=502, body="<p>"))
        elif outcome != "is live":
            route.fulfill(json={"status": "failed", "error": {"message": outcome}})
        else:
            route.continue_()

    def accept(route):
        route.fulfill(status=202, json=route.fetch().json() | {"status": "queued"})

    page.goto(f"{demo.url}/#domains/show/music")
    press(page, "Delete")
    expect(page.get_by_text("This was a dry run")).to_be_visible()
    page.route("**/jobs/*", poll)
    page.route("**/domains/music", accept, times=1)
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("waiting for the service")
    page.keyboard.press("Escape")
    go(page, "Versions")
    notice = page.get_by_label("Notices")
    expect(notice).to_contain_text("Delete music?")
    released.append(True)
    expect(notice).to_contain_text(outcome)
    expect(page.get_by_role("cell", name="delete music").first).to_be_visible()
    press(notice, "Dismiss")
    expect(notice).to_be_hidden()


def test_a_restore_names_what_it_undoes_and_one_domain_is_restored_alone(demo, page):
    metadata = {"id": 2**63 - 1}
    version = demo.write("PATCH", "/domains/music", {"metadata": metadata})["model_version"]
    music = demo.get("/domains/music")
    changed = [{"name": "music", "examples": music["examples"][1:]}]
    changed.append({"name": "laundry", "examples": LAUNDRY})
    demo.add_all(changed, replace=True, delete=["news"])
    page.goto(f"{demo.url}/#versions")
    press(page, f"Restore version {version}")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("heading", level=3)).to_have_text(
        ["It removes 1 domain", "It brings back 1 domain", "It undoes the changes to 1 domain"]
    )
    expect(dialog.locator("li > .row > strong")).to_have_text(["laundry", "news", "music"])
    press(page, "Restore only music")
    expect(page.get_by_role("dialog", name="Restore music")).to_contain_text("Adds 1 example")
    apply(page)
    restored = demo.get("/domains/music")
    assert (restored["examples"], restored["metadata"]) == (music["examples"], metadata)
    diff = demo.get(f"/versions/{version}/diff")
    assert (diff["added"], diff["changed"], diff["deleted"]) == (["laundry"], [], ["news"])
