"""A wit.ai app: today's export, and the one before 2020, where an intent is an entity."""

import json
from collections.abc import Iterator
from contextlib import suppress

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.json_text import one_document
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import Span, from_utf16
from hotroute.service.formats.sources import Source, json_files

_UTTERANCES = ("utterances/utterances-*.json", "expressions.json", "expressions/expressions*.json")


def _utterances(document: Node) -> Node:
    return document["utterances" if "utterances" in document else "data"]


def _is_utterances(document: Node) -> bool:
    if not isinstance(document.value, dict) or len(document.value) != 1:
        return False
    first = _utterances(document).first()
    return "traits" in first or ("text" in first and "entities" in first)


def _read_app(sources: list[Source], found: Findings) -> None:
    entities = json_files(sources, "entities/*.json")
    intents = json_files(sources, "intents/*.json")
    utterances = json_files(sources, *_UTTERANCES)
    found.declared += [one_document(source)["name"].text() for source in intents]
    for document in map(one_document, entities):
        _read_entity(document.unwrapped("data"), found)
    for source in utterances:
        _read_utterances(one_document(source), found)
    read = {*entities, *intents, *utterances}
    found.skip_files(source for source in sources if source not in read)


def _read_entity(entity: Node, found: Findings) -> None:
    name = entity["name"].text()
    if name.startswith("wit$"):
        found.add_built_in(name, name, everywhere=False)
    for entry in entity["keywords"]:
        found.glossary.add(entry, name, entry["keyword"].text(), entry["synonyms"].texts())
    for entry in entity["values"] if name != "intent" else ():
        found.glossary.add(entry, name, entry["value"].text(), entry["expressions"].texts())


def _read_utterances(document: Node, found: Findings) -> None:
    for utterance in _utterances(document):
        text, label = utterance["text"].text(), utterance["intent"].optional_text()
        marked: list[Node] = []
        traits = [trait["trait"].optional_text() for trait in utterance["traits"]]
        for entity in utterance["entities"]:
            if entity["entity"].value == "intent":
                label = _unquoted(entity["value"].text())
            elif "start" in entity:
                marked.append(entity)
                for inner in entity["entities"]:
                    found.skip("entity labels within another", inner["entity"].text())
            else:
                traits.append(entity["entity"].text())
        for trait in traits:
            found.skip("traits", trait)
        # wit.ai calls an utterance with no label at all out of scope.
        if label or not (marked or traits):
            found.add(utterance, label or None, found.cut(utterance, text, _spans(text, marked)))
        else:
            found.skip("rows without a label", utterance)


def _spans(text: str, entities: list[Node]) -> Iterator[Span]:
    """An entity's `body` tells whether its offsets count code points or UTF-16 units."""
    given = list(map(_span, entities))
    for entity, *readings in zip(entities, given, from_utf16(text, given), strict=True):
        body = entity["body"].optional_text()
        fitting = [r for r in readings if text[r.start : r.end].casefold() == body.casefold()]
        if body and not fitting:
            cause = f"{excerpt(body)} is not at its offsets in {excerpt(text)}; correct them"
            raise FileError(entity, cause)
        yield (fitting if body else readings)[0]


def _span(entity: Node) -> Span:
    name, _, role = entity["entity"].text().partition(":")
    role = role or entity["role"].optional_text()
    is_default = role in (name, name.removeprefix("wit$"))
    return Span(
        entity["start"].integer(), entity["end"].integer(), name, "" if is_default else role
    )


def _unquoted(value: str) -> str:
    """The older export keeps a value as JSON within a string."""
    with suppress(ValueError):
        return str(json.loads(value)) if value.startswith('"') else value
    return value


WIT_APP = Reader("wit.ai", lambda sources: bool(json_files(sources, *_UTTERANCES)), _read_app)
WIT_UTTERANCES = Reader("wit.ai", _is_utterances, _read_utterances)
