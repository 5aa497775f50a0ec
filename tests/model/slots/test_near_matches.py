"""Lists match plurals and single slips, and never make a value of another word."""

import pytest

from hotroute.model.schema.answer import SlotValue
from tests.model.slots.finding import slots

NAMES = """burger, cherry, sandwich, knife, cup of tea, Margherita, William, coke, car, New, Paris,
    Rotterdam, New York, Hamburg, Homburg, Barcelona, Воронеж, Tomate, Eis, nuez, gâteau,
    ABCDEFG, order12345, Terminal 5, second, leaf, leave, Beesten, östlichen, vier Uhr"""
LISTED = {"x": {"values": {name.strip(): [] for name in NAMES.split(",")} | {"40": ["forty"]}}}


def read(text, locale="en", types=LISTED, **more):
    return [(s.value, s.canonical, s.confidence) for s in slots(types, text, locale, **more)]


@pytest.mark.parametrize(
    ("text", "locale", "wanted"),
    [
        ("a burger", "en", ("burger", "burger", 1)),
        ("two burgers", "en", ("burgers", "burger", 0.8)),
        ("with cherries", "en", ("cherries", "cherry", 0.8)),
        ("sandwiches", "en", ("sandwiches", "sandwich", 0.8)),
        ("sharp knives", "en", ("knives", "knife", 0.8)),
        ("3 cups of tea", "en", ("cups of tea", "cup of tea", 0.8)),
        ("two Margheritas", "en", ("Margheritas", "Margherita", 0.8)),
        ("drei Tomaten", "de", ("Tomaten", "Tomate", 0.8)),
        ("con nueces", "es", ("nueces", "nuez", 0.8)),
        ("deux gâteaux", "fr", ("gâteaux", "gâteau", 0.8)),
        ("a train to Roterdam", "en", ("Roterdam", "Rotterdam", 0.5)),
        ("to new yrok", "en", ("new yrok", "New York", 0.5)),
        ("ein Zug nach Barclona", "de", ("Barclona", "Barcelona", 0.5)),
        ("Воорнеж", "ru", ("Воорнеж", "Воронеж", 0.5)),
    ],
)
def test_a_near_match_is_found_at_a_lower_confidence(text, locale, wanted):
    assert read(text, locale) == [wanted]


@pytest.mark.parametrize(
    "text",
    [
        *("spare parts", "a cake", "who cares", "the news", "call Williams", "a burner"),
        *("ABCDEGF", "order12354", "Terminl 5", "fortty", "ten seconds", "bob@roterdam.nl"),
        *("to Hmburg", "the leaves", "Rotrdam"),
    ],
)
def test_a_word_a_code_a_number_or_a_tie_gives_no_value(text):
    assert read(text) == []


@pytest.mark.parametrize("locale", ["de", None])
def test_a_german_word_is_not_taken_for_another(locale):
    assert read("wie viel Uhr öffnen die besten örtlichen Läden für Eisen", locale) == []


def test_a_value_of_one_list_is_no_near_match_of_another():
    types = {"a": {"values": {"glass": []}}, "b": {"values": {"glasses": []}}}
    assert read("my glasses", types=types) == [("glasses", "glasses", 1)]


def test_a_tagged_slip_gets_its_value():
    tagged = [SlotValue("x", "Roterdam", 3, 11, None, 0.4)]
    assert read("to Roterdam", tagged=tagged) == [("Roterdam", "Rotterdam", 0.5)]
