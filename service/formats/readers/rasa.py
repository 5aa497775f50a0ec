"""Rasa's training data: the YAML of versions 2 and 3, and the older JSON."""

import json
import re
from collections.abc import Iterable, Iterator

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import LINES
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.glossary import ANY_ENTITY, IGNORE_CASE
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, Span, slot_name
from hotroute.service.formats.regexes import Engine

# [text](entity), [text](entity:value), [text]{"entity": ...} or [text][{"entity": ...}, ...]
_MARKUP = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(?=\{|\[\s*\{))")
_UNCLOSED = re.compile(r"\]\([^()]*$")
SECTIONS = ("intent", "synonym", "regex", "lookup")

Item = tuple[Node | str, str]
"""A line of a section: its location and its text."""


def read_section(kind: str, name: str, items: Iterable[Item], found: Findings) -> None:
    if kind == "intent":
        found.declared.append(name)
        for where, text in items:
            found.add(where, name, _parts(where, text, found))
    elif kind == "synonym":
        found.glossary.add(found.reading, ANY_ENTITY, name, (text for _, text in items))
    elif kind == "lookup":
        found.glossary.add_lookup(found.reading, name, (text for _, text in items))
    else:
        for where, pattern in items:  # Rasa's extractor ignores case, unless it is told not to.
            found.glossary.add_pattern(where, name, IGNORE_CASE + pattern, Engine.PYTHON)


def read_rasa(document: Node, found: Findings) -> None:
    for block in document["nlu"]:
        kind = next((kind for kind in SECTIONS if kind in block), None)
        if kind is None:
            raise FileError(block, "a block under 'nlu' needs intent, synonym, regex or lookup")
        read_section(kind, block[kind].text(), _examples(block["examples"], found), found)
    for key, section in document.entries():
        if key not in ("nlu", "version") and section.value:
            found.skip("sections that hold no examples", key)


def _examples(examples: Node, found: Findings) -> Iterator[Item]:
    if not isinstance(examples.value, str):
        for item in examples:
            yield item, (item["text"] if isinstance(item.value, dict) else item).text().strip()
        return
    found.budget.spend(LINES, examples.value.count("\n"), examples)
    for index, line in enumerate(map(str.strip, examples.value.split("\n"))):
        where = Node(line, examples.locate, (*examples.steps, index))
        if line.startswith("-"):
            yield where, where.text()[1:].strip()
        elif line:
            found.skip("lines among examples that do not start with '-'", where)


def _parts(where: Node | str, text: str, found: Findings) -> list[PhrasePart]:
    if _UNCLOSED.search(text):
        raise FileError(where, f"the entity in {excerpt(text)} lacks its closing bracket")
    parts, position = [], 0
    while match := _MARKUP.search(text, position):
        parts.append(PhrasePart(text[position : match.start()]))
        words, entity, value = match.groups()
        role, position = "", match.end()
        if entity is None:
            first, position = _attributes(where, text, position, found)
            entity, role = first["entity"].text(), first["role"].optional_text()
            value = first["value"].optional_text()
        canonical = value if value and value != words else None
        if canonical:
            found.glossary.add(where, ANY_ENTITY, canonical, [words])
        parts.append(PhrasePart(words, slot_name(entity, role), entity, canonical))
    return [*parts, PhrasePart(text[position:])]


def _attributes(where: Node | str, text: str, position: int, found: Findings) -> tuple[Node, int]:
    """The JSON after an entity's text, and where it ends."""
    try:
        value, end = json.JSONDecoder().raw_decode(text, position)
    except (ValueError, RecursionError):
        cause = f"the entity {excerpt(text[position:])} is not valid JSON; check its quotes"
        raise FileError(where, cause) from None
    first, *others = Node.at(where, value if isinstance(value, list) else [value])
    for other in others:
        found.skip("second entity labels on the same words", other["entity"].text())
    return first, end


def read_rasa_json(document: Node, found: Findings) -> None:
    data = document["rasa_nlu_data"]
    for example in data["common_examples"]:
        text, label = example["text"].text(), example["intent"].optional_text()
        if label:
            spans = rasa_spans(text, example["entities"])
            found.add(example, label, found.cut(example, text, spans))
        else:
            found.skip("rows without a label", example)
    for entry in data["entity_synonyms"]:
        found.glossary.add(entry, ANY_ENTITY, entry["value"].text(), entry["synonyms"].texts())
    for entry in data["regex_features"]:
        read_section("regex", entry["name"].text(), [(entry, entry["pattern"].text())], found)
    for entry in data["lookup_tables"]:
        if isinstance(entry["elements"].value, str):
            found.skip("lookup tables in other files", entry["elements"].value)
        else:
            found.glossary.add_lookup(entry, entry["name"].text(), entry["elements"].texts())


def rasa_spans(text: str, entities: Node) -> Iterator[Span]:
    for entity in entities:
        start, end = entity["start"].integer(), entity["end"].integer()
        value = entity["value"].optional_text()
        canonical = value if value and value != text[start:end] else None
        yield Span(start, end, entity["entity"].text(), entity["role"].optional_text(), canonical)


RASA = Reader("Rasa", lambda document: "nlu" in document, read_rasa)
RASA_JSON = Reader("Rasa", lambda document: "rasa_nlu_data" in document, read_rasa_json)
