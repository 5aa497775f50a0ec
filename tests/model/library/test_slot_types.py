"""Slot types, `expect` and `split`, through the whole engine."""

import copy
import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import pytest

from hotroute.model import InputError, Router
from hotroute.model.runtime.blobs import Blob
from hotroute.model.slots import lists
from tests.model.library.examples import CANCEL
from tests.model.slots.finding import CITY, NOW, ORDER

TYPES = {"order": ORDER, "city": CITY, "when": {"type": "date"}}


@pytest.fixture(scope="module")
def _shop(demo_router):
    router = copy.copy(demo_router)
    router.add("orders", [*CANCEL, "where is my order", "track my parcel"], slot_types=TYPES)
    return router


@pytest.fixture
def shop(_shop):
    return copy.copy(_shop)


def read(answer):
    return [(slot.name, slot.resolved or slot.canonical or slot.value) for slot in answer.slots]


def replied(router, text, slot, **more):
    answer = router.classify(text, now=NOW, expect={"domain": "orders", "slot": slot}, **more)
    return answer.domain, read(answer)


def test_slot_types_work_with_no_marked_example(shop):
    text = "cancel my order QP-48213 to NYC by tomorrow"
    wanted = [("order", "QP-48213"), ("city", "New York"), ("when", "2022-03-16")]
    assert read(shop.classify(text, now=datetime.fromisoformat(NOW))) == wanted


def test_an_expert_names_the_dates_and_knows_its_values_however_they_are_spelt(router):
    def example(text, **marked):
        spans = {name: (text.index(value), value) for name, value in marked.items()}
        slots = [{"name": n, "start": at, "end": at + len(v)} for n, (at, v) in spans.items()]
        return {"utterance": text, "slots": slots}

    days = ["Monday", "Friday", "3 May", "tomorrow", "June 5th", "Sunday"]
    pairs = list(zip(days, days[1:] + days[:1], strict=True))
    examples = [example(f"I arrive {a} and leave {b}", arrival=a, leaving=b) for a, b in pairs]
    examples += [example(f"I leave {a} and arrive {b}", leaving=a, arrival=b) for a, b in pairs]
    for device in ("Tom's heater", "wi-fi"):
        examples += [
            example(f"{verb} {device}", device=device) for verb in ("fix", "check", "test")
        ]
        examples[-1]["slots"][0]["canonical"] = device.upper()
    types = {"arrival": {"type": "date"}, "leaving": {"type": "date"}}
    router.add("hotel", examples, slot_types=types, force=True)

    answer = router.classify("I leave 9 April and arrive Thursday", now=NOW)
    assert read(answer) == [("leaving", "2022-04-09"), ("arrival", "2022-03-17")]
    assert all(0.5 < slot.confidence <= 1 for slot in answer.slots)
    spelt = ["Tom\u2019s heater", "Toms heater", "wi fi", "wifi"]
    answers = router.classify_batch([f"fix {each}" for each in spelt], ["hotel"], restrict=True)
    wanted = [[("device", value)] for value in ["TOM'S HEATER"] * 2 + ["WI-FI"] * 2]
    assert list(map(read, answers)) == wanted


def test_a_taught_slot_is_resolved_too(shop):
    slots = [{"name": "when", "start": 4, "end": 5}]
    shop.feedback("the 7 is my day", "orders", slots=slots, learn=True)
    assert read(shop.classify("the 7 is my day", now=NOW)) == [("when", "2022-04-07")]


def test_a_bare_reply_goes_to_the_domain_that_asked_and_fills_its_slot(shop):
    assert shop.classify("QP-48213").domain != "orders"
    for text, slot, value in (
        ("QP-48213", "order", "QP-48213"),
        ("um, the number is qp-48213, thanks", "order", "QP-48213"),
        ("the big apple", "city", "New York"),
        ("Oslo please", "city", "Oslo"),
        ("how about tomorrow?", "when", "2022-03-16"),
        ("21", "when", "2022-03-21"),
        ("my name is Will Smith", "name", "Will Smith"),
    ):
        assert replied(shop, text, slot) == ("orders", [(slot, value)]), text
    for text in ("yes please", "I don't know", "QP-4"):
        assert replied(shop, text, "order") == ("orders", []), text
    assert replied(shop, "tomorrow", "order") == ("orders", [("when", "2022-03-16")])
    assert replied(shop, "no idea", "name") == ("orders", [])
    answer = shop.classify("QP-48213", expect={"domain": "orders", "slot": "order"}, top_k=12)
    assert answer.candidates[0].domain == "orders" and answer.status == "matched"
    assert sum(each.confidence for each in answer.candidates) < 1


def test_a_change_of_subject_wins_even_if_it_holds_such_a_value(shop):
    assert replied(shop, "what's the weather like tomorrow", "when")[0] == "weather"
    assert replied(shop, "weather in Leeds", "city")[0] == "weather"
    assert replied(shop, "play some jazz", "name")[0] == "music"


def test_an_expectation_reaches_no_domain_that_the_request_could_not(shop):
    assert (
        replied(shop, "QP-48213", "order", enabled_domains=["music"], restrict=True)[0] != "orders"
    )
    answer = shop.classify("play some jazz", expect={"domain": "gone"})
    assert (answer.domain, answer.unknown_domains) == ("music", ["gone"])
    shop.add("orders", CANCEL, slot_types=TYPES, availability="enabled_only", replace=True)
    assert replied(shop, "QP-48213", "order")[0] != "orders"
    assert replied(shop, "QP-48213", "order", enabled_domains=["orders"])[0] == "orders"


def test_each_request_of_a_message_is_a_part_with_its_own_slots(shop):
    text = "🙂 play some jazz, and then cancel my order QP-48213. What's the weather in Oslo?"
    parts = shop.classify(text, split=True).parts
    assert [part.domain for part in parts] == ["music", "orders", "weather"]
    assert text[parts[1].start : parts[1].end] == "cancel my order QP-48213"
    assert [text[slot.start : slot.end] for slot in parts[1].slots] == ["QP-48213"]
    assert shop.classify(text).parts is None
    expect = {"domain": "orders", "slot": "order"}
    parts = shop.classify("QP-48213 and also play some jazz", split=True, expect=expect).parts
    assert [(part.domain, len(part.slots)) for part in parts] == [("orders", 1), ("music", 0)]


def test_one_request_is_not_split(shop):
    for text in (
        "add salt and pepper to my shopping list",
        "Hi! What's my account balance? Thanks, Sam",
        "play some jazz and " * 40,
    ):
        assert [(p.start, p.end) for p in shop.classify(text, split=True).parts] == [(0, len(text))]
    assert [part.domain for part in Router().classify("a and b", split=True).parts] == [None]


def test_changing_only_slot_types_trains_nothing_and_compiles_only_what_changed(shop, monkeypatch):
    before, made = shop._state, []
    monkeypatch.setattr(lists.ValueList, "_add", lambda *entry: made.append(entry))
    (body,) = (each for each in shop.definitions() if each["name"] == "orders")
    shop.add("orders", body["examples"], slot_types=TYPES | {"n": {"type": "number"}}, replace=True)
    assert shop._state.domains["orders"].parts == before.domains["orders"].parts and not made
    assert ("n", 2) in read(shop.classify("cancel my order of 2 chairs"))


@pytest.mark.parametrize(
    ("types", "cause"),
    [
        ({"a": {"pattern": "(?<=x)y"}}, "a.pattern is not valid RE2.*look-around"),
        ({"a": {"pattern": "[a"}}, "missing ]"),
        ({"a": {"pattern": r"\pL{100}"}}, "too large"),
        ({str(i): {"pattern": r"\pL{10}"} for i in range(4)}, "too large together"),
        ({"a": {}}, 'no "pattern"'),
        ({"a": {"type": "colour"}}, "'money'"),
        ({"a": {"type": "money", "prefer": "past"}}, "prefer"),
        ({"a": {"values": {"x": [" "]}}}, "blank"),
        ({"a": {"values": {"x" * 257: []}}}, "256 characters"),
    ],
)
def test_a_bad_slot_type_is_refused_with_its_cause(types, cause):
    with pytest.raises(InputError, match=cause):
        Router().add("a", ["hi"], slot_types=types)


def test_a_router_without_slot_types_loads_none_of_their_libraries(router, tmp_path):
    router.save(tmp_path / "plain")
    script = """if True:
        import sys
        import hotroute.service.server
        from hotroute.model import Router
        Router.load(sys.argv[1]).classify("3 May and rain", locale="de", expect={"domain": "bank"})
        heavy = {"re2", "text_to_num", "babel", "dateparser", "holidays", "phonenumbers"}
        print(sorted(heavy & set(sys.modules)))
    """
    ran = subprocess.run([sys.executable, "-c", script, tmp_path / "plain"], capture_output=True)
    assert ran.stdout == b"[]\n", ran.stderr


def test_a_saved_router_keeps_its_locale_and_zone(shop, tmp_path):
    shop.save(path := tmp_path / "shop.zip")
    Router.load(path, locale="en-GB", timezone="Asia/Tokyo").save(path)
    answer = Router.load(path).classify("cancel my order on 3/4/2022")
    assert read(answer) == [("when", "2022-04-03")]
    with pytest.raises(InputError, match="timezone should be an IANA time zone"):
        Router(timezone="Tokyo")


def test_a_correction_neither_reads_nor_writes_a_list(shop):
    def unread(_):
        raise AssertionError("The list was read.")

    state, old = shop._state, shop._state.domains["orders"]
    assert b"Stoke-on-Trent" not in old.definition.read()
    stored = replace(old, slot_types=Blob(old.slot_types.hash, unread))
    shop._state = replace(state, domains={**state.domains, "orders": stored})
    shop.feedback("has my package left the depot", "orders", learn=True, predicted=None)
    new = shop._state.domains["orders"]
    assert (new.example_count, new.slot_types) == (old.example_count + 1, old.slot_types)


def test_a_renamed_and_saved_domain_is_whole(shop, tmp_path):
    shop.rename("orders", "parcels")
    shop.save(path := tmp_path / "shop.zip")
    (domain,) = (d for d in Router.load(path).definitions() if d["name"] == "parcels")
    assert domain["slot_types"] == TYPES


def test_a_definition_that_holds_its_own_slot_types_reads_the_same(shop):
    new = shop._state.domains["orders"]
    older = replace(new, definition=Blob.of(new.read().to_bytes()))
    assert older.read() == new.read() and older.read_bytes() == new.read_bytes()
    assert older.redefined(older.unamended()).definition == new.definition
