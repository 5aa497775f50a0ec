"""Where a text is in the domains of the retained versions."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from hotroute.model.state.amendments import Amendments
from hotroute.model.state.codec import definitions_of
from hotroute.model.state.content import AMENDMENTS, DEFINITION, SLOT_TYPES
from hotroute.model.text.search import Search
from hotroute.service.history.backup import clean_up_held
from hotroute.service.history.log import History
from hotroute.service.store.base import Store


class Found(NamedTuple):
    domain: str
    utterance: str | None
    """None where the text is in the domain's name, description, metadata, tests or slot types."""
    learnt: bool


@dataclass
class Holding:
    live: list[Found] = field(default_factory=list)
    """In the newest version."""
    was_learnt: bool = False
    """Whether any retained version, the newest too, has it in a learnt example."""
    was_written: bool = False
    """Whether any has it in the owner's own text."""
    versions: list[int] = field(default_factory=list)
    """Those whose message has it."""


def find_in_versions(store: Store, search: Search) -> Holding:
    holding, hits = Holding(), set[str]()
    with clean_up_held(store) as batches:
        newest, parts = History(store).latest(), _parts_with_text(store)
        for names in batches(parts):
            for name, blob in zip(names, store.get_blobs(names), strict=True):
                for found in _in_definition(_as_definition(parts[name], blob), search):
                    hits.add(name)
                    holding.was_learnt |= found.learnt
                    holding.was_written |= not found.learnt
        for name, domain in definitions_of(newest.content, store.get_blobs).domains.items():
            if hits.intersection(newest.content.domains[name].values()):
                holding.live += _in_definition(json.loads(domain.read_bytes()), search)
        records = History(store).records(store.head().first, newest.version, '"message":')
        holding.versions = [r.version for r in records if search(r.change.get("message", ""))]
    return holding


def strings_in(value: object) -> Iterator[str]:
    """Every key and text of a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in chain(value, value.values() if isinstance(value, dict) else ()):
            yield from strings_in(each)


def _parts_with_text(store: Store) -> dict[str, str]:
    """From the hash of every retained blob that holds text to the name of its part."""
    entries = (entry for delta in History(store).deltas() for entry in delta.domains.put.values())
    parts = DEFINITION, AMENDMENTS, SLOT_TYPES
    return {entry[part]: part for entry in entries for part in parts if part in entry}


def _as_definition(part: str, blob: bytes) -> Any:
    if part == DEFINITION:
        return json.loads(blob) | {"slot_types": None}
    if part == SLOT_TYPES:
        return {"name": "", "slot_types": json.loads(blob)}
    return {"name": "", "examples": [e.model_dump() for e in Amendments.from_bytes(blob).learnt()]}


def _in_definition(definition: dict[str, Any], search: Search) -> Iterator[Found]:
    name = definition["name"]
    for given in definition.get("examples", ()):
        example: Any = {"utterance": given} if isinstance(given, str) else given
        values = (slot.get("canonical") or "" for slot in example.get("slots") or ())
        if search(example["utterance"]) or any(map(search, values)):
            yield Found(name, example["utterance"], example.get("source") in ("feedback", "llm"))
    lists = [kind.get("values") for kind in (definition.get("slot_types") or {}).values()]
    settings = [name, *map(definition.get, ("description", "metadata", "tests")), lists]
    if any(map(search, strings_in(settings))):
        yield Found(name, None, False)
