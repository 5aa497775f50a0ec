"""A Dialogflow CX agent, exported as a JSON package."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.json_text import one_document
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart
from hotroute.service.formats.readers.dialogflow import read_entries
from hotroute.service.formats.sources import Source, json_files

_PHRASES = "intents/*/trainingPhrases/*.json"


def _read(sources: list[Source], found: Findings) -> None:
    unread = dict.fromkeys(sources)
    for name, entity, lists in _definitions(unread, "entityTypes", "entities"):
        read_entries(name, lists, entity["kind"].value == "KIND_REGEXP", found)
    for label, intent, phrases in _definitions(unread, "intents", "trainingPhrases"):
        if str(intent["priority"].value).startswith("-"):
            found.skip("intents that the agent ignores", label)
            continue
        found.declared.append(label)
        if intent["isFallback"].value:
            found.fallbacks.add(label)
        types = {
            p["id"].text().strip(): p["entityType"].optional_text() for p in intent["parameters"]
        }
        found.glossary.slots[label] |= {slot: kind.lstrip("@") for slot, kind in types.items()}
        for phrase in phrases:
            found.add(phrase, label, [_part(part, types) for part in phrase["parts"]])
    found.skip_files(unread)


def _definitions(
    unread: dict[Source, None], folder: str, key: str
) -> Iterator[tuple[str, Node, list[Node]]]:
    """`FOLDER/NAME/NAME.json`, with the items of `FOLDER/NAME/KEY/LANGUAGE.json`."""
    own = {source.path.parent: source for source in json_files(unread, f"{folder}/*/*.json")}
    lists: dict[PurePosixPath, list[Source]] = {place: [] for place in own}
    for source in json_files(unread, f"{folder}/*/{key}/*.json"):
        lists.setdefault(source.path.parent.parent, []).append(source)
    for place, sources in lists.items():
        items = [item for source in sources for item in one_document(source)[key]]
        definition = one_document(own[place]) if place in own else Node.at(folder, {})
        for source in (*sources, *([own[place]] if place in own else [])):
            del unread[source]
        yield definition["displayName"].optional_text() or unquote(place.name), definition, items


def _part(part: Node, types: dict[str, str]) -> PhrasePart:
    slot = part["parameterId"].optional_text().strip()
    return PhrasePart(part["text"].optional_text(), slot, types.get(slot, slot).lstrip("@"))


DIALOGFLOW_CX = Reader("Dialogflow CX", lambda sources: bool(json_files(sources, _PHRASES)), _read)
