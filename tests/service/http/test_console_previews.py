"""The console applies only what it showed, and keeps only what exists. On SQLite, in Chromium."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.browsing import apply, ask, go, kept_by_tab, press
from tests.console_flows import (
    DOMAINS,
    FLOWS,
    MESSAGES,
    PIZZA,
    SETTINGS,
    bots_of,
    button,
    in_dialog,
    open_group,
    open_review,
)
from tests.processes import Service
from tests.utterances import LAUNDRY, PARCELS, PLANTS, RIDES

LIGHTS = [
    {"utterance": "turn off the hall light", "intent": "off"},
    {"utterance": "switch off the lamp", "intent": "off"},
    {"utterance": "turn on the lamp", "intent": "on"},
    {"utterance": "brighten the kitchen", "intent": "on"},
]


@pytest.fixture(scope="module")
def new_bot():
    with Service(**SETTINGS) as service, bots_of(service) as make:
        yield make


@pytest.fixture
def bot(new_bot):
    """Its intents and slots are not trained to the end."""
    yield (bot := new_bot())
    for job in bot.get("/jobs")["jobs"]:
        if job["status"] in ("queued", "running"):
            bot.service.http.delete(f"/routers/{bot.name}/jobs/{job['id']}")


def erase(bot, text):
    path = f"/routers/{bot.name}/traffic"
    assert bot.service.http.delete(path, params={"containing": text}).json()["erased"]


def keep_experts_training(page):
    """To this page, no job that trains intents and slots ever ends."""

    def still_running(route):
        reply = route.fetch().json()
        for each in reply.get("jobs", [reply]):
            each["status"] = "running" if each["kind"] == "expert" else each["status"]
        route.fulfill(json=reply)

    page.route(re.compile(r"/jobs[/?]"), still_running)


def choose_domains(page, domains):
    content = json.dumps({"domains": domains}).encode()
    file = {"name": "bot.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label("File", exact=True).set_input_files(file)


def test_two_owners_edit_one_domains_slot_types_and_both_edits_stay(bot, page):
    page.goto(f"{bot.url}#domains/edit/rides")
    press(page, "Add a slot")
    page.get_by_label("Slot", exact=True).fill("when")
    page.get_by_label("Type").select_option("date")
    bot.write("PATCH", "/domains/rides", {"slot_types": {"fare": {"type": "money"}}})
    page.reload()
    press(page, "Preview the effect")
    expect(button(page, "Apply")).to_be_visible()
    theirs = {"fare": {"type": "money"}, "seats": {"type": "number"}}
    bot.write("PATCH", "/domains/rides", {"slot_types": theirs})
    press(page, "Apply")
    expect(page.get_by_role("dialog")).to_contain_text("changed after the preview (version")
    assert bot.get("/domains/rides")["slot_types"] == theirs
    apply(page)
    assert bot.get("/domains/rides")["slot_types"] == theirs | {"when": {"type": "date"}}


def test_a_restore_does_not_remove_a_domain_that_was_added_while_its_dialog_was_open(bot, page):
    restore, _ = FLOWS["restore"].start(page, bot)
    expect(restore).to_be_visible()
    bot.write("POST", "/domains", {"name": "pizza", "examples": PIZZA})
    restore.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("(version 3, add pizza)")
    expect(dialog.get_by_role("deletion")).to_have_text(PIZZA)
    assert "pizza" in bot.examples()


def test_an_import_shows_every_difference_and_offers_to_add_what_would_remove_most(bot, page):
    page.goto(f"{bot.url}#domains/upload")
    plants = {"name": "plants", "description": "Gardening", "availability": "never"}
    plants |= {"metadata": {"team": "green"}, "slot_types": {"day": {"type": "date"}}}
    choose_domains(page, [{"name": "rides", "examples": ["hail a rickshaw"]}, plants])
    press(page, "Preview the effect")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert").first).to_contain_text("Most of a domain's examples")
    for shown in ("none to “Gardening”", "“open” to “never”", '"team": "green"', "daynonedate"):
        expect(dialog).to_contain_text(shown)
    press(dialog, "Show more (5 left)")
    expect(dialog.get_by_role("listitem").first.get_by_role("deletion")).to_have_text(RIDES)
    press(dialog, "Add instead")
    apply(page)
    assert bot.examples()["rides"] == [*RIDES, "hail a rickshaw"]


def test_restoring_one_domain_shows_its_settings_and_every_example_that_goes(bot, page):
    settings = {"description": "Gardening", "availability": "enabled_only"}
    slot_types = {"day": {"type": "date"}}
    body = {**settings, "slot_types": slot_types, "add_examples": PIZZA}
    bot.write("PATCH", "/domains/plants", body)
    page.goto(f"{bot.url}#versions")
    press(page, "Restore version 1")
    press(page, "Restore only plants")
    dialog = page.get_by_role("dialog", name="Restore plants")
    for shown in ("“Gardening” to none", "“enabled_only” to “open”", "daydatenone"):
        expect(dialog).to_contain_text(shown)
    expect(dialog.get_by_role("deletion")).to_have_text(PIZZA)


def test_a_merge_keeps_marks_slot_types_and_what_was_learnt(bot, page):
    marked = {"utterance": "water it today", "slots": [{"name": "day", "start": 9, "end": 14}]}
    examples = [marked, {"utterance": "prune the hedge", "source": "feedback"}]
    slot_types = {"day": {"type": "date"}}
    body = {"add_examples": examples, "slot_types": slot_types}
    job = bot.write("PATCH", "/domains/plants", body)
    bot.get(f"/jobs/{job['expert_job']}", wait=300)  # Its version would make the preview stale.
    page.goto(f"{bot.url}#domains/show/plants")
    go(page, "Merge")
    page.get_by_label("Into the domain").fill("laundry")
    press(page, "Preview the effect")
    expect(page.get_by_role("dialog")).to_contain_text(
        f"Goes to laundry with its {len(PLANTS) + 2}"
    )
    apply(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("laundry")
    merged = bot.get("/domains/laundry")
    assert merged["examples"] == [*LAUNDRY, *PLANTS, *examples]
    assert merged["slot_types"] == slot_types


def test_a_rename_to_a_taken_name_in_another_case_offers_a_merge(bot, page):
    page.goto(f"{bot.url}#domains/show/plants")
    go(page, "Rename")
    page.get_by_label("New name").fill("Laundry")
    press(page, "Preview the effect")
    go(page.get_by_role("alert"), "merge the two")
    expect(page.get_by_role("heading", level=1)).to_have_text("Merge plants")
    assert bot.examples() == DOMAINS


def test_a_file_that_was_fixed_on_disk_is_never_previewed_as_it_was(bot, page, tmp_path):
    (path := tmp_path / "bot.csv").write_text(f"text,label\n{PIZZA[0]},piza\n")
    page.goto(f"{bot.url}#domains/upload")
    page.get_by_label("File", exact=True).set_input_files(path)
    expect(page.get_by_role("cell", name="piza")).to_be_visible()
    path.write_text(f"text,label\n{PIZZA[0]},pizza\n")
    os.utime(path, (0, path.stat().st_mtime + 5))
    press(page, "Preview the effect")
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    page.get_by_label("File", exact=True).set_input_files(path)
    press(page, "Preview the effect")
    expect(page.get_by_role("dialog")).to_contain_text("It adds 1 domainpizza")


def test_an_intent_is_shown_and_changed_and_its_training_is_announced(bot, page):
    job = bot.write("POST", "/domains", {"name": "lights", "examples": LIGHTS})
    bot.service.http.delete(f"/routers/{bot.name}/jobs/{job['expert_job']}")
    page.goto(f"{bot.url}#domains/edit/lights")
    lines = ["turn on the porch light", *(each["utterance"] for each in LIGHTS[1:])]
    page.get_by_role("textbox", name="Examples").fill("\n".join(lines))
    expect(page.get_by_label("Intent of “switch off the lamp”")).to_have_value("off")
    expect(page.get_by_label("Intent of “turn on the porch light”")).to_have_value("")
    page.get_by_label("Intent of “turn on the porch light”").fill("on")
    page.get_by_label("Intent of “brighten the kitchen”").fill("brighter")
    page.reload()
    keep_experts_training(page)
    press(page, "Preview the effect")
    press(page, "Apply")
    expect(page.get_by_role("dialog")).to_contain_text("Intents and slots are still training")
    assert {e["utterance"]: e["intent"] for e in bot.get("/domains/lights")["examples"]} == dict(
        zip(lines, ["on", "off", "on", "brighter"], strict=True)
    )
    press(page, "Close")
    go(page, "Try")
    expect(ask(page, "turn on the lamp")).to_contain_text("still training")
    page.unroute_all(behavior="ignoreErrors")


def test_an_import_with_slots_says_that_they_are_still_training(bot, page):
    marked = {"utterance": "a cab to Oslo", "slots": [{"name": "to", "start": 9, "end": 13}]}
    keep_experts_training(page)
    page.goto(f"{bot.url}#domains/upload")
    choose_domains(page, [{"name": "rides", "examples": [*RIDES, marked]}])
    press(page, "Preview the effect")
    press(page, "Apply")
    expect(page.get_by_role("dialog")).to_contain_text("Intents and slots are still training")
    page.unroute_all(behavior="ignoreErrors")


def test_only_the_same_sentence_keeps_an_intent(bot, page):
    kept = {
        "turn on the porch light": False,
        "turn on the hall light": False,
        "turn off the hall light and turn on the lamp": False,
        "don't turn off the hall light": False,
        "turn off the hall": False,
        "Turn off the hall light!": True,
        "please turn off the hall light now": True,
        "turn off the hall lights": True,
        "turn off the hall ligth": True,
    }
    page.goto(bot.url)
    script = """async ([stored, lines]) => {
      const { lineEdits } = await import("./console/edits.js");
      return lines.map((line) => lineEdits(stored, [stored[0].utterance], [line]).edited[0].now);
    }"""
    edited = page.evaluate(script, [LIGHTS, list(kept)])
    assert {each["utterance"]: "intent" in each for each in edited} == kept


def test_labels_follow_a_rename_and_a_merge_that_were_made_elsewhere(bot, page):
    text = open_review(page, bot, MESSAGES)
    page.keyboard.type("dplants\n")
    go(page, "Versions")
    bot.write("PATCH", "/domains/plants", {"name": "garden"})
    bot.write("POST", "/domains", {"name": "plants", "examples": PIZZA})
    go(page, "Review")
    expect(page.locator(".labels .badge")).to_contain_text("garden")
    bot.write("POST", "/domains/garden/merge", {"into": "laundry"})
    press(page, "Apply 1 label")
    expect(page.get_by_text("is live")).to_be_visible()
    assert bot.examples() == {"rides": RIDES, "laundry": [*LAUNDRY, *PLANTS, text], "plants": PIZZA}


def test_labels_whose_job_fails_are_offered_again_after_a_reload(bot, page):
    apply_labels, has_effect = FLOWS["labels"].start(page, bot)
    failed = {"job": {"id": "a", "status": "failed", "error": {"message": "The store is full."}}}
    page.route("**/feedback/batch", lambda route: route.fulfill(json=failed), times=1)
    apply_labels.click()
    expect(page.get_by_role("alert")).to_have_text("The store is full.")
    page.reload()
    apply_labels.click()
    expect(page.get_by_text("is live")).to_be_visible()
    assert has_effect()


def test_a_message_that_is_erased_elsewhere_leaves_the_page_and_the_tab(bot, page):
    open_review(page, bot, [f"{text} for Quimby" for text in PIZZA] + MESSAGES[1:])
    page.keyboard.type("rrrr")
    page.reload()
    expect(button(page, "Apply 4 labels")).to_be_visible()
    assert "Quimby" in page.evaluate("JSON.stringify(sessionStorage)")
    erase(bot, "quimby")
    expect(page.get_by_label("Notices")).to_contain_text("no longer in the log")
    expect(page.locator("body")).not_to_contain_text("quimby", ignore_case=True)
    assert "quimby" not in kept_by_tab(page).lower()


def test_apply_never_sends_an_erased_message_and_keeps_one_that_a_review_left_out(bot, page):
    page.route("**/traffic?limit=1", lambda route: route.abort())  # So only Apply can notice.
    open_review(page, bot, MESSAGES)
    page.keyboard.type("rrr")
    erase(bot, "quimby")
    emptied = bot.get("/review") | {"items": [], "groups": []}
    page.route("**/review?*", lambda route: route.fulfill(json=emptied))
    press(page, "Apply 3 labels")
    expect(page.get_by_text("is live")).to_be_visible()
    assert sorted(bot.examples()["out_of_scope"]) == sorted(MESSAGES[1:])


def test_a_group_is_previewed_again_without_a_message_that_was_erased_meanwhile(bot, page):
    erased, *kept = open_group(page, bot, "parcels")
    press(page, "Preview the effect")
    expect(in_dialog(page)).to_be_visible()
    erase(bot, erased)
    expect(page.locator("body")).not_to_contain_text(erased)
    expect(page.get_by_label("Domain name")).to_have_value("parcels")
    in_dialog(page).click()
    expect(page.get_by_role("dialog")).to_contain_text("were erased meanwhile")
    apply(page)
    learnt = [{"utterance": text, "source": "feedback"} for text in kept]
    assert bot.get("/domains/parcels")["examples"] == learnt


def test_erasing_says_what_remains_and_one_more_step_removes_it_from_the_tab_too(bot, page):
    learnt = {"utterance": MESSAGES[0], "source": "feedback"}
    bot.write("PATCH", "/domains/rides", {"add_examples": [learnt]})
    page.goto(f"{bot.url}#domains/edit/rides")
    page.get_by_label("Description").fill("Taxis")
    go(page, "Try")
    ask(page, MESSAGES[0])
    go(page, "Review")
    go(page, "Erase messages")
    page.get_by_label("Text that they hold").fill("jane quimby")
    press(page, "Preview the effect")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It erases 1 logged message")
    press(dialog, "Erase")
    expect(dialog).to_contain_text("Done")
    expect(dialog.get_by_role("row", name=MESSAGES[0])).to_contain_text("Learnt")
    press(dialog, "Also the learnt examples…")
    expect(dialog.get_by_role("deletion")).to_have_text([MESSAGES[0]])
    expect(dialog).to_contain_text("can no longer be restored")
    expect(dialog).not_to_contain_text("learnt=true")
    apply(page, "Erase for good")
    expect(dialog).to_have_count(0)
    assert bot.examples() == DOMAINS
    assert "quimby" not in kept_by_tab(page).lower() and "Taxis" in kept_by_tab(page)


def test_erasing_explains_a_masked_number_and_forgets_a_name_with_another_apostrophe(bot, page):
    page.goto(bot.url)
    ask(page, "a cab for Pat O\u2019Brien on 9845012345")
    go(page, "Review")
    go(page, "Erase messages")
    page.get_by_label("Text that they hold").fill("9845012345")
    press(page, "Preview the effect")
    expect(page.get_by_role("dialog")).to_contain_text("are stored masked")
    press(page, "Cancel")
    page.get_by_label("Text that they hold").fill("o'brien")
    press(page, "Preview the effect")
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("Done")
    assert bot.get("/traffic")["kept"] == 0
    assert "brien" not in kept_by_tab(page).lower()


def test_an_exact_name_wins_and_a_key_does_not_label_a_message_that_is_off_screen(bot, page):
    more = [{"name": "COD", "examples": PIZZA}, {"name": "CHECK_PINCODE", "examples": PARCELS[:3]}]
    bot.write("POST", "/domains/batch", {"domains": more})
    page.set_viewport_size({"width": 1000, "height": 300})
    open_review(page, bot, MESSAGES)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("r")
    expect(page.locator(".utterance")).to_be_in_viewport()
    expect(page.get_by_text("No labels yet")).to_be_visible()
    page.keyboard.type("dcod\n")
    expect(page.locator(".labels .badge")).to_have_text("corrected: COD")


def test_a_random_sample_of_a_missing_domain_gets_that_domain_and_counts_as_wrong(bot, page):
    open_review(page, bot, PIZZA)
    page.keyboard.type("ss")
    expect(page.get_by_text("Drawn at random")).to_be_visible()
    text = page.locator(".utterance").inner_text()
    page.get_by_label("Another domain").fill("pizza")
    press(page, "New domain")
    apply(page)
    press(page, "Apply 1 label")
    expect(page.get_by_text("is live")).to_be_visible()
    assert bot.examples()["pizza"] == [text]
    assert bot.get("/accuracy")["accuracy"] == 0


def test_a_router_whose_log_is_off_is_told_its_own_setting_and_what_the_log_holds(bot, page):
    bot.log(MESSAGES)
    bot.service.http.put(f"/routers/{bot.name}", json={"traffic_days": 0}).raise_for_status()
    # The next clean-up would empty the log.
    held = bot.get("/review") | {"kept": 3}
    page.route("**/review?*", lambda route: route.fulfill(json=held))
    page.goto(f"{bot.url}#review")
    expect(page.get_by_text("still holds 3 messages")).to_be_visible()
    expect(page.get_by_text(f"hotroute routers put {bot.name} --traffic-days 7")).to_be_visible()


@pytest.mark.parametrize("name", ["rightly_refused", "edit", "labels"])
def test_no_button_moves_when_a_write_ends(bot, page, name):
    def places():
        return [each.bounding_box() for each in watched]

    write, _ = FLOWS[name].start(page, bot)
    write.hover()
    watched = {
        "edit": [page.get_by_role("dialog")],
        "labels": [page.get_by_label("Another domain")],
    }.get(name, [write, button(page, "Teach")])
    before = places()
    write.click()
    expect(page.get_by_text(FLOWS[name].done)).to_be_visible()
    assert places() == before
