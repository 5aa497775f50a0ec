"""A Watson Assistant workspace or dialog skill."""

import re

from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import (
    PhrasePart,
    Span,
    from_utf16,
    split_markup,
    splits_a_word,
)
from hotroute.service.formats.regexes import Engine

# @entity, @entity:value or @entity:(some value)
_REFERENCE = re.compile(r"(?<!\w)@([\w-]+)(?::(?:\(([^()]+)\)|([\w-]+)))?")


def _recognises(document: Node) -> bool:
    skill = document.unwrapped("workspace")
    if "intents" not in skill:
        return False
    first = skill["intents"].first()
    return "dialog_nodes" in skill or ("intent" in first and "examples" in first)


def _read(document: Node, found: Findings) -> None:
    skill, annotated = document.unwrapped("workspace"), set[str]()
    entities = {entity["entity"].text() for entity in skill["entities"]}
    for intent in skill["intents"]:
        label = intent["intent"].text()
        found.declared.append(label)
        for example in intent["examples"]:
            found.add(example, label, _parts(example, entities, annotated, found))
    for example in skill["counterexamples"]:
        found.add(example, None, [PhrasePart(example["text"].text())])
    for entity in skill["entities"]:
        _read_entity(entity, annotated, found)
    for key in ("dialog_nodes", "actions", "webhooks"):
        if skill[key].value:
            found.skip("sections that hold no examples", key)


def _read_entity(entity: Node, annotated: set[str], found: Findings) -> None:
    """Watson matches an entity's values anywhere, unless examples annotate it."""
    name = entity["entity"].text()
    if name.startswith("sys-"):
        found.add_built_in(name, name)
    for entry in entity["values"]:
        for pattern in entry["patterns"]:
            found.glossary.add_pattern(pattern, name, pattern.text(), Engine.JAVA, everywhere=True)
        if not entry["patterns"].value:
            value, synonyms = entry["value"].text(), entry["synonyms"].texts()
            found.glossary.add(entry, name, value, synonyms, listed=name not in annotated)


def _parts(
    example: Node, entities: set[str], annotated: set[str], found: Findings
) -> list[PhrasePart]:
    def reference(match: re.Match[str]) -> PhrasePart:
        if match[1] in entities or match[1].startswith("sys-"):
            return PhrasePart(match[2] or match[3], match[1], match[1])
        return PhrasePart(match[0])

    if isinstance(example.value, str):
        return [PhrasePart(example.text())]
    text, spans = example["text"].text(), list(map(_span, example["mentions"]))
    annotated.update(span.entity for span in spans)
    if not spans:
        return split_markup(text, _REFERENCE, reference)
    # IBM says only "character offsets". The two ways to count them differ after an emoji.
    converted = from_utf16(text, spans)
    fits = _are_words(text, spans) and not _are_words(text, converted)
    return found.cut(example, text, spans if fits else converted)


def _are_words(text: str, spans: list[Span]) -> bool:
    return not any(span.end > len(text) or splits_a_word(text, span) for span in spans)


def _span(mention: Node) -> Span:
    location = [offset.integer() for offset in mention["location"]]
    if len(location) != 2:
        raise FileError(mention, "'location' must be a start and an end")
    return Span(location[0], location[1], mention["entity"].text())


WATSON = Reader("Watson Assistant", _recognises, _read)
