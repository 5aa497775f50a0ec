"""Slot types through the service: writes, answers, Rasa's route, the client and the console."""

from datetime import datetime

import pytest
from playwright.sync_api import expect

from hotroute.service.client import Client
from tests.browsing import MARKUP, PHONE, apply, ask, assert_fits_and_stays_text, go, press
from tests.model.library.examples import CANCEL
from tests.model.slots.finding import CITY, NOW, ORDER

TYPES = {"order": ORDER, "city": CITY, "when": {"type": "date"}}
ASKED = "cancel my order QP-48213 to NYC by tomorrow"


def test_types_are_kept_by_edits_and_imports_and_come_back_with_a_version(demo):
    def stored():
        return demo.get("/domains/orders").get("slot_types")

    first = demo.add("orders", CANCEL, slot_types=TYPES)["model_version"]
    demo.write("PATCH", "/domains/orders", {"description": "Orders"})
    demo.add_all([{"name": "orders", "examples": CANCEL[1:]}], merge="update")
    demo.write("POST", "/feedback", {"utterance": "undo my buy", "domain": "orders", "learn": True})
    assert stored() == TYPES

    more = {"city": {"values": {"Leeds": ["LBA"], "York": []}}, "n": {"type": "number"}}
    before = demo.get("/readyz")["model_version"]
    score = demo.classify(ASKED)["candidates"][0]["score"]
    demo.add_all([{"name": "orders", "description": "Orders", "slot_types": more}], merge="append")
    cities = {"values": CITY["values"] | more["city"]["values"]}
    assert stored() == TYPES | more | {"city": cities}
    assert demo.get(f"/versions/{before}/diff")["changed"] == ["orders"]
    demo.write("PATCH", "/domains/orders", {"slot_types": {"order": ORDER}})
    answer = demo.classify(ASKED)
    assert [slot["name"] for slot in answer["slots"]] == ["order"]
    assert answer["candidates"][0]["score"] == pytest.approx(score, abs=1e-5)

    job = demo.write("PUT", "/domains/orders", {"examples": CANCEL})
    assert stored() is None and "slot types" in str(job["report"]["warnings"])
    demo.write("POST", f"/versions/{first}/restore")
    assert len(demo.classify(ASKED)["slots"]) == 3
    demo.write("PATCH", "/domains/orders", {"slot_types": None})
    assert stored() is None and demo.classify(ASKED)["slots"] == []


def test_the_api_the_client_and_rasas_route_give_values(demo):
    more = {"at": {"type": "time"}, "sum": {"type": "money"}, "wait": {"type": "duration"}}
    with Client(demo.url) as client:
        client.add_domain("orders", CANCEL, slot_types=TYPES | more)
        assert client.domain("orders").definition()["slot_types"] == TYPES | more
        asked = {"now": datetime.fromisoformat(NOW), "expect": {"domain": "orders", "slot": "when"}}
        assert client.classify("3/4", locale="en-US", **asked).slots[0].resolved == "2022-03-04"
        parts = client.classify(f"play some jazz and also {ASKED}", split=True).parts
        assert [(part.domain, len(part.slots)) for part in parts] == [("music", 0), ("orders", 3)]

    answer = demo.classify(ASKED, now=NOW)
    assert "parts" not in answer and answer["slots"] == [
        {"name": "order", "value": "QP-48213", "start": 16, "end": 24, "confidence": 1},
        {"name": "city", "value": "NYC", "start": 28, "end": 31, "confidence": 1}
        | {"canonical": "New York"},
        {"name": "when", "value": "tomorrow", "start": 35, "end": 43, "confidence": 1}
        | {"resolved": "2022-03-16"},
    ]

    text = "cancel my order of £5 tomorrow at 6pm, I waited an hour and a half"
    entities = demo.http.post("/model/parse", json={"text": text, "now": NOW}).json()["entities"]
    assert [(each["value"], each["additional_info"].get("unit")) for each in entities] == [
        (5, "GBP"),
        ("2022-03-16T00:00:00.000+01:00", None),
        ("2022-03-16T18:00:00.000+01:00", None),
        (90, "minute"),
    ]
    assert entities[3]["additional_info"]["normalized"] == {"value": 5400, "unit": "second"}


def test_a_bad_or_oversized_field_is_refused_with_its_cause(demo):
    def refusal(path, body):
        reply = demo.http.post(path, json=body)
        assert reply.status_code == 422, reply.text
        return reply.json()["error"]["message"]

    for fields, cause in (
        ({"now": "2022-03-15T09:00"}, "offset"),
        ({"now": 1647334800}, "ISO 8601"),
        ({"now": "9999-12-31T23:00:00Z"}, "9000"),
        ({"now": NOW + "0" * 99}, "ISO 8601"),
        ({"locale": "British English"}, "en-GB"),
        ({"locale": "en" + "-a" * 99}, "40 characters"),
        ({"expect": {"slot": "a"}}, "expect.domain"),
        ({"expect": {"domain": "a", "slot": "s" * 999}}, "128"),
    ):
        assert cause in refusal("/classify", {"utterance": "hi", **fields})
    for types, cause in (
        ({"a": {"pattern": r"(a)\1"}}, "back-references"),
        ({"a": {"pattern": "a" * 4097}}, "HOTROUTE_MAX_PATTERN_CHARACTERS"),
        (dict.fromkeys(map(str, range(101)), ORDER), "HOTROUTE_MAX_SLOT_TYPES"),
        ({"a": {"values": {"x": ["y"] * 500_000}}}, "HOTROUTE_MAX_SLOT_VALUES"),
    ):
        assert cause in refusal("/domains", {"name": "a", "examples": ["a"], "slot_types": types})


def test_the_console_shows_and_edits_slot_types_and_keeps_what_it_did_not_touch(demo, page):
    odd = {"values": {"a|b": [" c\\", "d\ne"], MARKUP: []}}
    demo.add("orders", CANCEL, slot_types={"odd": odd, "city": CITY, "gone": ORDER})
    page.set_viewport_size(PHONE)
    page.goto(f"{demo.url}/#domains/show/orders")
    expect(page.get_by_text("3 values: New York (NYC, the big apple)")).to_be_visible()
    assert_fits_and_stays_text(page)
    go(page, "Edit")
    rows = page.get_by_role("group", name="A slot")
    rows.nth(1).get_by_label("Values").fill("New York | NYC\nA\\|B")
    press(rows.nth(2), "Remove this slot")
    press(page, "Add a slot")
    rows.nth(2).get_by_label("Slot", exact=True).fill("when")
    rows.nth(2).get_by_label("Type").select_option("date")
    rows.nth(2).get_by_label("means").select_option("past")
    assert_fits_and_stays_text(page)
    press(page, "Preview the effect")
    expect(page.get_by_role("dialog").get_by_text("date, past")).to_be_visible()
    apply(page)
    assert demo.get("/domains/orders")["slot_types"] == {
        "odd": odd,
        "city": {"values": {"New York": ["NYC"], "A|B": []}},
        "when": {"type": "date", "prefer": "past"},
    }
    go(page, "Try")
    answer = ask(page, "play some jazz and also cancel my order of 3 May 2021")
    expect(answer.get_by_role("columnheader", name="Request")).to_be_visible()
    ask(page, "cancel my order of 3 May 2021")
    expect(answer.get_by_role("cell", name="2021-05-03")).to_be_visible()
    assert_fits_and_stays_text(page)
