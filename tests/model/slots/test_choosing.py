"""Patterns and lists, alone and beside what an expert tagged."""

import itertools
import random

import numpy as np
import pytest

from hotroute.model.experts.chances import TagChances
from hotroute.model.experts.labels import Labels, possible_steps
from hotroute.model.experts.mending import mended
from hotroute.model.schema.answer import SlotValue
from tests.model.slots.finding import CITY, ORDER, found, slots


def tagged(text, name, value, confidence=0.9):
    start = text.index(value)
    return [SlotValue(name, value, start, start + len(value), confidence=confidence)]


def test_a_tagged_span_that_its_pattern_does_not_match_is_dropped():
    text = "where is my order, I paid 49.99"
    assert found({"id": ORDER}, text, tagged=tagged(text, "id", "paid 49.99")) == []


def test_two_ids_that_were_tagged_as_one_are_two():
    text = "cancel order TY-55555 and TY-55556"
    as_one, two = tagged(text, "id", "TY-55555 and TY-55556"), ["TY-55555", "TY-55556"]
    assert found({"id": ORDER}, text, tagged=as_one) == [("id", each) for each in two]
    assert [slot.value for slot in mended(as_one, text)] == two
    assert mended(ranged := tagged("100 and 200", "n", "100 and 200"), "100 and 200") == ranged


def test_half_of_an_identifier_becomes_all_of_it():
    text = "turn off lamp_2 now"
    for part in ("lamp_", "lamp", "2"):
        assert [slot.value for slot in mended(tagged(text, "device", part), text)] == ["lamp_2"]


def test_a_pattern_matches_whole_words_at_offsets_in_code_points():
    assert found({"id": ORDER}, "🙂é QP-48213, XQP-48213 QP-482134 QP-48213_a") == [
        ("id", "QP-48213")
    ]
    assert found({"n": {"pattern": r"\d{3}|\d{5}"}}, "12345 or 1234") == [("n", "12345")]
    assert found({"n": {"pattern": r"\d*"}}, "a 12") == [("n", "12")]
    assert found({"n": {"pattern": r"\C"}}, "é") == []


def test_a_pattern_that_backtracking_would_never_finish_is_answered():
    assert found({"x": {"pattern": "(a+)+$"}}, "a" * 30_000 + "!") == []


def test_both_ends_of_a_long_text_are_searched():
    text = f"QP-11111 {'and so on ' * 1500}QP-22222 {'and so on ' * 1500}QP-33333"
    assert found({"id": ORDER}, text) == [("id", "QP-11111"), ("id", "QP-33333")]


def test_a_listed_value_is_one_slot_and_a_synonym_gives_its_value():
    text = "from Stoke-on-Trent to nyc"
    halves = tagged(text, "city", "Stoke") + tagged(text, "city", "Trent")
    for given in ([], halves):
        named = [(s.value, s.canonical) for s in slots({"city": CITY}, text, tagged=given)]
        assert named == [("Stoke-on-Trent", "Stoke-on-Trent"), ("nyc", "New York")]


def test_spacing_and_accents_do_not_hide_a_listed_value_or_join_different_ones():
    listed = ["wi-fi", "Tom's heater", "Zürich", "C", "C++", "1.5", "15", "Ina", "US", "東京"]
    types = {"x": {"values": {value: [] for value in listed}}}
    text = "Wi Fi, wifi, Tom\u2019s heater, toms heater, zurich, c++, 1.5, 15, "
    text += "in a bus, tell us, 東京へ"
    wanted = ["wi-fi"] * 2 + ["Tom's heater"] * 2 + ["Zürich", "C++", "1.5", "15", "東京"]
    assert [slot.canonical for slot in slots(types, text)] == wanted


def test_every_entry_of_a_random_list_is_found_as_itself():
    chance = random.Random(0)
    pieces = ["ka", "Lo", "é", "7", "20", "-", " ", ".", "'", "_", "&", "東"]
    names = {f"q{''.join(chance.choices(pieces, k=4))}z" for _ in range(150)}
    types = {"x": {"values": {name: [] for name in sorted(names)}}}
    for name in sorted(names)[::3]:
        (slot,) = slots(types, f"I want {name} now")
        assert slot.value == name and slot.canonical.split() == name.split()


def test_a_value_that_the_list_lacks_stays_as_the_expert_tagged_it():
    text = "fly to New York Mills"
    (slot,) = slots({"city": CITY}, text, tagged=tagged(text, "city", "New York Mills"))
    assert (slot.value, slot.canonical) == ("New York Mills", None)


def test_slots_of_one_type_are_told_apart_by_the_words_before_them():
    types = {name: {"type": "date"} for name in ("to_date", "from_date")}
    given = found(types, "until Friday, starting on Monday")
    assert given == [("to_date", "Friday"), ("from_date", "Monday")]
    assert [slot.confidence for slot in slots(types, "Friday")] == [0.5]
    counts = {"people": {"type": "number"}, "at": {"type": "time"}}
    assert found(counts, "a table for 4 at 7") == [("people", "4"), ("at", "7")]


def test_a_slots_confidence_is_its_share_of_all_taggings():
    chance, labels = np.random.default_rng(0), Labels((), ("a", "b"))
    words, scores = [(i, i + 1) for i in range(4)], chance.normal(size=(4, 5)).astype(np.float32)
    steps = np.where(possible_steps(5), chance.normal(size=(5, 5)), -1e4).astype(np.float32)
    shares = {}
    for tags in itertools.product(range(5), repeat=4):
        weight = np.exp(float(scores[range(4), tags].sum() + steps[(0, *tags[:-1]), tags].sum()))
        for slot in (None, *labels.slots_of(tags, words, "wxyz")):
            shares[slot] = shares.get(slot, 0) + weight
    total, chances = shares.pop(None), TagChances(labels, words, scores, steps)
    wanted = {slot: pytest.approx(share / total, abs=1e-5) for slot, share in shares.items()}
    assert {slot: chances.of_slot(slot) for slot in shares} == wanted
