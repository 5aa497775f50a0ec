"""Known values in many wordings: a confident value is never wrong, and most get a value."""

import random

import pytest

from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.search import CompiledTypes, SlotSearch
from tests.model.slots import wordings
from tests.model.slots.finding import NOW

TURNS = 200


@pytest.mark.parametrize("locale", ["en-US", "de-DE", "es-ES"])
@pytest.mark.parametrize("kind", ["number", "money", "duration"])
def test_no_confident_value_is_wrong(kind, locale):
    chance, language = random.Random(0), locale[:2]
    types = CompiledTypes({"x": SlotType(type=kind)})

    def confident(text):
        found = choose(SlotSearch(types, Query(utterance=text, now=NOW, locale=locale)), (), None)
        return [s.resolved for s in found if s.confidence > 0.5 and s.resolved is not None]

    wrong, read = {}, 0
    for _ in range(TURNS):
        mention, value = getattr(wordings, kind)(chance, language)
        plain = chance.choice(wordings.PLAIN[language].split("|")).format(mention)
        given = confident(plain)
        read += given == [value]
        if given not in ([], [value]):
            wrong[plain] = given
        other = wordings.either(chance, chance.randint(2, 9), language)
        changed = chance.choice(wordings.CHANGING[language].split("|")).format(mention, other=other)
        if given := confident(changed):
            wrong[changed] = given
    assert wrong == {}
    assert read >= 0.8 * TURNS
