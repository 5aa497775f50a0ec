"""Slots as a domain with these types and no expert finds them. It is a Tuesday morning."""

from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.search import CompiledTypes, SlotSearch

NOW = "2022-03-15T09:00:00+01:00"
ORDER = {"pattern": "[A-Z]{2}-[0-9]{5}"}
CITY = {"values": {"New York": ["NYC", "the big apple"], "Stoke-on-Trent": [], "Leeds": []}}


def search(types, text, locale="en-GB"):
    compiled = CompiledTypes({name: SlotType(**kind) for name, kind in types.items()})
    return SlotSearch(compiled, Query(utterance=text, now=NOW, locale=locale))


def slots(types, text, locale="en-GB", tagged=()):
    return choose(search(types, text, locale), tagged, None)


def found(types, text, **more):
    return [(slot.name, slot.value) for slot in slots(types, text, **more)]


def values(kind, text, locale="en-GB", **more):
    return [slot.resolved for slot in slots({"x": {"type": kind, **more}}, text, locale)]
