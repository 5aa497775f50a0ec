"""An nlp.js corpus."""

import re

from hotroute.service.formats.findings import Findings, HeldOut, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, split_markup
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.splits import holding

# @entity, or %entity% as version 3 had it. The second of a kind is @entity_1.
_REFERENCE = re.compile(r"(?<!\w)(?:@([^\W\d]\w*)|%([^\W\d]\w*)%)")
_NUMBERED = re.compile(r"_\d{1,3}$")


def _corpora(document: Node) -> list[Node]:
    """A corpus may be divided into domains, each with its own data and entities."""
    divided = "domains" in document and "data" in document["domains"].first()
    return [document, *(document["domains"] if divided else ())]


def _recognises(document: Node) -> bool:
    firsts = (corpus["data"].first() for corpus in _corpora(document) if "data" in corpus)
    return any("intent" in first and "utterances" in first for first in firsts)


def _read(document: Node, found: Findings) -> None:
    tests = HeldOut("test", f"{found.reading}, 'tests'")
    for corpus in _corpora(document):
        for name, entity in corpus["entities"].entries():
            _read_entity(name, entity, found)
        for intent in corpus["data"]:
            label = intent["intent"].text()
            found.declared.append(label)
            for key, held in (("utterances", None), ("tests", tests)):
                with holding(found, held):
                    for example in intent[key]:
                        found.add(example, label, split_markup(example.text(), _REFERENCE, _blank))
            if intent["answers"].value:
                found.skip("responses", label)


def _read_entity(name: str, entity: Node, found: Findings) -> None:
    regex = entity if isinstance(entity.value, str) else entity["regex"]
    for each in [regex] if isinstance(regex.value, str) else regex:
        found.glossary.add_pattern(
            each, name, _pattern(each.text()), Engine.JAVASCRIPT, everywhere=True
        )
    if isinstance(entity.value, str):
        return
    for value, synonyms in entity["options"].entries():
        texts = [synonyms.text()] if isinstance(synonyms.value, str) else synonyms.texts()
        found.glossary.add(synonyms, name, value, texts, listed=True)
    if entity["trim"].value:
        found.skip("entities that are found by the words around them", name)


def _pattern(literal: str) -> str:
    """From JavaScript's `/pattern/flags`."""
    pattern, slash, flags = literal[1:].rpartition("/")
    if not (slash and literal.startswith("/")):
        return literal
    kept = "".join(flag for flag in "ims" if flag in flags)
    return f"(?{kept}){pattern}" if kept else pattern


def _blank(reference: re.Match[str]) -> PhrasePart:
    entity = _NUMBERED.sub("", reference[1] or reference[2])
    return PhrasePart(None, entity, entity)


NLPJS = Reader("nlp.js", _recognises, _read)
