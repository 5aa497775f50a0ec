"""A LUIS app's JSON export."""

import re
from collections.abc import Iterator

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.glossary import IGNORE_CASE
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import Span, from_utf16
from hotroute.service.formats.readers.luis_markup import add_pattern
from hotroute.service.formats.regexes import Engine

_NOT_READ = {
    "regex_features": "regular expressions that are only hints",
    "model_features": "phrase lists",
    "phraselists": "phrase lists",
}
_TOKEN = re.compile(r"[^\W\u4e00-\u9fff]+|\S")


def _recognises(document: Node) -> bool:
    return "luis_schema_version" in document or ("intents" in document and "utterances" in document)


def read_luis(document: Node, found: Findings) -> None:
    counts_words = document["luis_schema_version"].optional_text().partition(".")[0] == "1"
    found.declared += [intent["name"].text() for intent in document["intents"]]
    for entity in document["closedLists"]:
        for entry in entity["subLists"]:
            value, synonyms = entry["canonicalForm"].text(), entry["list"].texts()
            found.glossary.add(entry, entity["name"].text(), value, synonyms, listed=True)
    for utterance in document["utterances"]:
        text = utterance["text"].text()
        spans = (_spans_of_words if counts_words else luis_spans)(text, utterance["entities"])
        found.add(utterance, utterance["intent"].text(), found.cut(utterance, text, spans))
    for pattern in document["patterns"]:
        text = pattern["pattern" if "pattern" in pattern else "text"].text()
        add_pattern(pattern, pattern["intent"].text(), text, found)
    for entity in document["regex_entities"]:
        regex = IGNORE_CASE + entity["regexPattern"].text()
        found.glossary.add_pattern(
            entity, entity["name"].text(), regex, Engine.DOTNET, everywhere=True
        )
    for entity in (*document["prebuiltEntities"], *document["bing_entities"]):
        found.add_built_in(name := entity.unwrapped("name").text(), name)
    for key, reason in _NOT_READ.items():
        for entry in document[key]:
            found.skip(reason, entry["name"].optional_text())


def luis_spans(text: str, labels: Node) -> list[Span]:
    return from_utf16(text, _spans(labels))


def _spans_of_words(text: str, labels: Node) -> list[Span]:
    """Schema 1 counts words, and each mark of punctuation or Chinese character is one."""
    words, spans = [word.span() for word in _TOKEN.finditer(text)], []
    for span in _spans(labels):
        if not span.start < span.end <= len(words):
            slot = f"the slot {excerpt(span.entity)} at words {span.start} to {span.end - 1}"
            raise FileError(labels, f"{slot} is not within {excerpt(text)}; correct its offsets")
        spans.append(Span(words[span.start][0], words[span.end - 1][1], span.entity, span.role))
    return spans


def _spans(labels: Node) -> Iterator[Span]:
    """Children come first, so a child is kept if it has the same span as its parent."""
    for label in labels:
        yield from _spans(label["children"])
        start, last = label["startPos"].integer(), label["endPos"].integer()
        yield Span(start, last + 1, label["entity"].text(), label["role"].optional_text())


LUIS = Reader("LUIS", _recognises, read_luis)
