"""Snips NLU data sets, in JSON and in YAML."""

import re

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, split_markup

# [slot:entity](text), where the entity and the text may each be left out
_MARKUP = re.compile(r"\[([^\[\]:]+)(?::([^\[\]]+))?\](?:\(([^()]*)\))?")


def _is_snips_json(document: Node) -> bool:
    if "language" not in document or not isinstance(document["intents"].value, dict):
        return False
    # Home Assistant's sentences have the same two keys, and `data` in each intent.
    return not any("data" in intent for _, intent in document["intents"].entries())


def read_snips_json(document: Node, found: Findings) -> None:
    for name, entity in document["entities"].entries():
        for entry in entity["data"]:
            _add_value(name, entity, [entry["value"].text(), *entry["synonyms"].texts()], found)
    for label, intent in document["intents"].entries():
        found.declared.append(label)
        for utterance in intent["utterances"]:
            found.add(utterance, label, [_chunk(chunk) for chunk in utterance["data"]])


def _chunk(chunk: Node) -> PhrasePart:
    entity = chunk["entity"].optional_text()
    return PhrasePart(chunk["text"].text(), chunk["slot_name"].optional_text() or entity, entity)


def _add_value(name: str, entity: Node, texts: list[str], found: Findings) -> None:
    if str(entity["use_synonyms"].value).lower() in ("false", "no"):
        for text in texts:
            found.glossary.add_plain(entity, name, text)
    elif texts:
        found.glossary.add(entity, name, texts[0], texts[1:])


def _is_snips_yaml(document: Node) -> bool:
    typed = "type" in document and document["type"].value in ("intent", "entity")
    return typed or ("name" in document and "utterances" in document)


def read_snips_yaml(document: Node, found: Findings) -> None:
    name = document["name"].text()
    if document["type"].value == "entity":
        for value in document["values"]:
            texts = value.texts() if isinstance(value.value, list) else [value.text()]
            _add_value(name, document, texts, found)
        return
    found.declared.append(name)
    entities = {slot["name"].text(): slot["entity"].text() for slot in document["slots"]}
    found.glossary.slots[name] |= entities
    for text in document["utterances"].texts():
        entities |= {match[1]: match[2] for match in _MARKUP.finditer(text) if match[2]}
    for utterance in document["utterances"]:
        found.add(utterance, name, _parts(utterance, entities))


def _parts(utterance: Node, entities: dict[str, str]) -> list[PhrasePart]:
    text = utterance.text()
    parts = split_markup(
        text, _MARKUP, lambda m: PhrasePart(m[3] or None, m[1], entities.get(m[1], m[1]))
    )
    if any("[" in (part.text or "") for part in parts) or re.search(r"\]\([^()]*$", text):
        raise FileError(utterance, f"the brackets in {excerpt(text)} do not pair up")
    return parts


SNIPS_JSON = Reader("Snips", _is_snips_json, read_snips_json)
SNIPS_YAML = Reader("Snips", _is_snips_yaml, read_snips_yaml)
