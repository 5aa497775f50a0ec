"""Botpress 11 and 12: the files in a bot's `intents` and `entities` folders."""

import re
from functools import partial

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.glossary import IGNORE_CASE
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, split_markup
from hotroute.service.formats.regexes import Engine

_SLOT = re.compile(r"\[([^\[\]]+)\]\(([\w. :-]+)\)")  # [value](slot)
_FALLBACK = "none"
_ANY = "any"


def _is_intent(node: Node) -> bool:
    if "name" not in node or "utterances" not in node:
        return False
    return "contexts" in node or "filename" in node or isinstance(node["utterances"].value, dict)


def _is_entity(node: Node) -> bool:
    if not all(key in node for key in ("id", "name", "type")):
        return False
    return node["type"].value in ("list", "pattern") and (
        "occurrences" in node or "pattern" in node
    )


def _read(document: Node, found: Findings) -> None:
    (_read_intent if _is_intent(document) else _read_entity)(document, found)


def _read_intent(intent: Node, found: Findings) -> None:
    label, utterances = intent["name"].text(), intent["utterances"]
    found.declared.append(label)
    if label == _FALLBACK:
        found.fallbacks.add(label)
    entities = {}
    for slot in intent["slots"]:
        name, kinds = slot["name"].text(), slot["entities"].texts() or [slot["entity"].value]
        if len(kinds) > 1:
            found.skip("the types of slots that take several entities", name)
        elif isinstance(kinds[0], str) and kinds[0] != _ANY:
            entities[name] = found.glossary.slots[label][name] = kinds[0]
    is_by_language = isinstance(utterances.value, dict)
    for examples in dict(utterances.entries()).values() if is_by_language else [utterances]:
        for example in examples:
            found.add(example, label, split_markup(example.text(), _SLOT, partial(_slot, entities)))


def _slot(entities: dict[str, str], match: re.Match[str]) -> PhrasePart:
    return PhrasePart(match[1], match[2], entities.get(match[2], _ANY))


def _read_entity(entity: Node, found: Findings) -> None:
    name = entity["name"].text()
    if entity["type"].value == "pattern":
        flags = "" if entity["matchCase"].value is True else IGNORE_CASE
        pattern = flags + entity["pattern"].optional_text()
        found.glossary.add_pattern(entity, name, pattern, Engine.JAVASCRIPT)
        return
    for each in entity["occurrences"]:
        found.glossary.add(each, name, each["name"].text(), each["synonyms"].texts())


BOTPRESS = Reader("Botpress", lambda node: _is_intent(node) or _is_entity(node), _read)
