"""An Alexa skill's interaction model."""

import re

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, split_markup

# {slot}, or {some words|slot} as AMAZON.LITERAL had it
_SLOT = re.compile(r"\{(?:([^{}|]*)\|)?([^{}|]+)\}")


def read_alexa(document: Node, found: Findings) -> None:
    model = document.unwrapped("interactionModel")["languageModel"]
    found.fallbacks.add("AMAZON.FallbackIntent")
    for kind in model["types"]:
        for value in kind["values"]:
            if isinstance(value.value, str):
                found.glossary.add(value, kind["name"].text(), value.text())
            else:
                name = value["name"]
                synonyms = name["synonyms"].texts()
                found.glossary.add(value, kind["name"].text(), name["value"].text(), synonyms)
    for intent in model["intents"]:
        label = intent["name"].text()
        found.declared.append(label)
        types = {slot["name"].text(): slot["type"].optional_text() for slot in intent["slots"]}
        found.glossary.slots[label] |= types
        for sample in intent["samples"]:
            found.add(sample, label, template_parts(sample, types))
        for slot in intent["slots"]:
            for reply in slot["samples"].texts():
                found.skip("replies to a slot's prompt", reply)


def template_parts(sample: Node, types: dict[str, str]) -> list[PhrasePart]:
    def slot(match: re.Match[str]) -> PhrasePart:
        return PhrasePart(match[1], match[2].strip(), types.get(match[2].strip(), ""))

    text = sample.text()
    parts = split_markup(text, _SLOT, slot)
    if any(brace in (part.text or "") for part in parts for brace in "{}"):
        raise FileError(sample, f"the braces in {excerpt(text)} do not pair up")
    return parts


ALEXA = Reader("Alexa", lambda d: "interactionModel" in d or "languageModel" in d, read_alexa)
