"""A Watson Assistant workspace, dialog skill or actions skill."""

import re
from collections import Counter
from collections.abc import Iterator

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
# The names that the editor of actions makes up, such as action_10481_intent_41951.
_OF_AN_ACTION = re.compile(r"action_\d+.*_intent_\d+")
_OF_A_STEP = re.compile(r"entity_\d+")
_LONGEST_TITLE = 80


def _recognises(document: Node) -> bool:
    skill = document.unwrapped("workspace")
    if "intents" not in skill:
        return False
    first = skill["intents"].first()
    return "dialog_nodes" in skill or ("intent" in first and "examples" in first)


def _read(document: Node, found: Findings) -> None:
    skill, annotated = document.unwrapped("workspace"), set[str]()
    entities = {entity["entity"].text() for entity in skill["entities"]}
    titles = _titles(skill)
    for intent in skill["intents"]:
        label = titles.get(name := intent["intent"].text(), name)
        found.declared.append(label)
        for example in intent["examples"]:
            found.add(example, label, _parts(example, entities, annotated, found))
    for example in skill["counterexamples"]:
        found.add(example, None, [PhrasePart(example["text"].text())])
    for entity in skill["entities"]:
        name = entity["entity"].text()
        if "actions" in skill and _OF_A_STEP.match(name) and name not in annotated:
            found.skip("replies to the steps of actions", name)
        else:
            _read_entity(entity, annotated, found)
    for key in ("dialog_nodes", "actions", "webhooks"):
        if skill[key].value:
            found.skip("sections that hold no examples", key)


def _titles(skill: Node) -> dict[str, str]:
    """By its intent, each action's title. Where two would have one name, the intent is added."""
    titles: dict[str, str] = {}
    for action in skill["actions"]:
        words = action["title"].optional_text().replace("/", "-").split()
        if title := " ".join(words)[:_LONGEST_TITLE].strip(". "):
            for intent in _intents_in(action["condition"].value):
                if _OF_AN_ACTION.match(intent[:_LONGEST_TITLE]):
                    titles.setdefault(intent, title)
    uses = Counter([*titles.values(), *(each["intent"].text() for each in skill["intents"])])
    return {name: f"{t} ({name})" if uses[t] > 1 else t for name, t in titles.items()}


def _intents_in(condition: object) -> Iterator[str]:
    if isinstance(condition, dict):
        if isinstance(intent := condition.get("intent"), str):
            yield intent
        yield from _intents_in([condition.get("and"), condition.get("or")])
    elif isinstance(condition, list):
        for each in condition:
            yield from _intents_in(each)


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
