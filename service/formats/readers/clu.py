"""A project exported from Azure's Conversational Language Understanding."""

from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import Span, from_utf16
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.splits import held_out, holding, split_called


def read_clu(document: Node, found: Findings) -> None:
    units = document["stringIndexType"]
    if units.optional_text().lower() not in ("", "utf16codeunit"):
        raise FileError(units, "export the project with stringIndexType=Utf16CodeUnit")
    assets = document["assets"]
    found.declared += [intent["category"].text() for intent in assets["intents"]]
    for entity in assets["entities"]:
        _read_entity(entity, found)
    for utterance in assets["utterances"]:
        text, split = utterance["text"].text(), split_called(utterance["dataset"].optional_text())
        parts = found.cut(utterance, text, clu_spans(text, utterance["entities"]))
        with holding(found, held_out(split, f"{found.reading}, the test set")):
            found.add(utterance, utterance["intent"].text(), parts)


def clu_spans(text: str, labels: Node) -> list[Span]:
    spans = []
    for label in labels:
        start = label["offset"].integer()
        spans.append(Span(start, start + label["length"].integer(), label["category"].text()))
    return from_utf16(text, spans)


def _read_entity(entity: Node, found: Findings) -> None:
    name = entity["category"].text()
    for entry in entity["list"]["sublists"]:
        synonyms = [text for language in entry["synonyms"] for text in language["values"].texts()]
        found.glossary.add(entry, name, entry["listKey"].text(), synonyms, listed=True)
    for each in entity["regex"]["expressions"]:
        found.glossary.add_pattern(
            each, name, each["regexPattern"].text(), Engine.DOTNET, everywhere=True
        )
    for prebuilt in entity["prebuilts"]:
        found.add_built_in(name, prebuilt["category"].text())


CLU = Reader("CLU", lambda d: "assets" in d and "utterances" in d["assets"], read_clu)
