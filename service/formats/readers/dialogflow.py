"""A Dialogflow ES agent, as its zip or unpacked."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.json_text import one_document
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, split_markup
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.sources import Source, json_files

# intents/NAME_usersays_LANGUAGE.json and entities/NAME_entries_LANGUAGE.json
_COMPANION = re.compile(r"(.+)_(?:usersays|entries)_[A-Za-z0-9-]+")
# @entity:slot, in the phrases of the older template mode
_REFERENCE = re.compile(r"(?<!\w)@([\w-]+(?:\.[\w-]+)*)(?::([\w-]+))?")


def _root(sources: list[Source]) -> PurePosixPath | None:
    """The agent's own folder."""
    agents = {source.path.parent for source in json_files(sources, "agent.json")}
    paths = (source.path for source in json_files(sources, "intents/*.json"))
    return next(
        (p.parents[1] for p in paths if "_usersays_" in p.name or p.parents[1] in agents), None
    )


def read_dialogflow(sources: list[Source], found: Findings) -> None:
    root = _root(sources) or PurePosixPath()
    entities, intents = root / "entities", root / "intents"
    found.skip_files(s for s in sources if s.path.parent not in (root, entities, intents))
    for entity, entries in _with_companions(sources, entities):
        is_regex = bool(entity["isRegexp"].value)
        read_entries(entity["name"].text(), [*entity["entries"], *entries], is_regex, found)
    for intent, phrases in _with_companions(sources, intents):
        label = intent["name"].text()
        if intent["priority"].value == -1:
            found.skip("intents that the agent ignores", label)
            continue
        found.declared.append(label)
        if intent["fallbackIntent"].value:
            found.fallbacks.add(label)
        for parameter in (each for reply in intent["responses"] for each in reply["parameters"]):
            # One with another value than its own is filled from a context, and not from the text.
            name, value = parameter["name"].text(), parameter["value"].optional_text()
            if value in ("", f"${name}"):
                entity_name = parameter["dataType"].optional_text().lstrip("@")
                found.glossary.slots[label][name] = entity_name
        for phrase in (*intent["userSays"], *phrases):
            found.add(phrase, label, _parts(phrase))


def read_entries(entity: str, entries: list[Node], is_regex: bool, found: Findings) -> None:
    for entry in entries:
        if is_regex:
            found.glossary.add_pattern(entry, entity, entry["value"].text(), Engine.RE2)
        elif _REFERENCE.search(entry["value"].text()):
            found.skip("entries of composite entities", entity)
        else:
            found.glossary.add(entry, entity, entry["value"].text(), entry["synonyms"].texts())


def _with_companions(
    sources: list[Source], folder: PurePosixPath
) -> Iterator[tuple[Node, list[Node]]]:
    """Each definition in the folder, with the items of its files in every language."""
    files = {s.path.stem: s for s in sources if s.path.parent == folder and s.suffix == ".json"}
    items: dict[str, list[Node]] = {stem: [] for stem in files if not _COMPANION.fullmatch(stem)}
    for stem, source in files.items():
        if match := _COMPANION.fullmatch(stem):
            if match[1] not in items:
                raise FileError(source.name, f"{match[1]}.json is missing; export the agent again")
            items[match[1]] += one_document(source)
    return ((one_document(files[stem]), companions) for stem, companions in items.items())


def _parts(phrase: Node) -> list[PhrasePart]:
    parts = []
    for chunk in phrase["data"]:
        text, entity = chunk["text"].optional_text(), chunk["meta"].optional_text().lstrip("@")
        if phrase["isTemplate"].value:
            parts += split_markup(text, _REFERENCE, _blank)
        elif entity and entity != "sys.ignore":
            parts.append(PhrasePart(text, chunk["alias"].optional_text() or entity, entity))
        else:
            parts.append(PhrasePart(text))
    return parts


def _blank(reference: re.Match[str]) -> PhrasePart:
    entity, slot = reference.groups()
    return PhrasePart(None, slot or entity.removeprefix("sys."), entity)


DIALOGFLOW_ES = Reader("Dialogflow ES", lambda sources: _root(sources) is not None, read_dialogflow)
