"""Amazon Lex: V1's one JSON file, and V2's folder with a file for each intent, slot and type."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.json_text import one_document
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.readers.alexa import template_parts
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.sources import Source, json_files

_INTENTS = "Intents/*/Intent.json"
_SLOTS = "Intents/*/Slots/*/Slot.json"
_TYPES = "SlotTypes/*/SlotType.json"
_NOT_EXAMPLES = ("prompt", "statement", "response", "setting")


def _is_v1(document: Node) -> bool:
    keys = ("intents", "sampleUtterances", "enumerationValues")
    return "resource" in document and any(key in document["resource"] for key in keys)


def _read_v1(document: Node, found: Findings) -> None:
    """The resource is a bot, one intent or one slot type."""
    resource = document["resource"]
    for kind in [resource] if "enumerationValues" in resource else resource["slotTypes"]:
        name = kind["name"].text()
        for entry in kind["enumerationValues"]:
            found.glossary.add(entry, name, entry["value"].text(), entry["synonyms"].texts())
        for each in kind["slotTypeConfigurations"]:
            found.glossary.add_pattern(
                each, name, each["regexConfiguration"]["pattern"].text(), Engine.JAVA
            )
    for intent in [resource] if "sampleUtterances" in resource else resource["intents"]:
        slots = list(intent["slots"])
        types = {slot["name"].text(): slot["slotType"].optional_text() for slot in slots}
        _read_intent(intent, intent["sampleUtterances"], types, found)
        for reply in (reply for slot in slots for reply in slot["sampleUtterances"]):
            found.skip("replies to a slot's prompt", reply.text())


def _read_v2(sources: list[Source], found: Findings) -> None:
    kinds, slots, intents = (json_files(sources, each) for each in (_TYPES, _SLOTS, _INTENTS))
    for kind in map(one_document, kinds):
        name = kind["name"].text()
        for entry in kind["slotTypeValues"]:
            synonyms = [synonym["value"].text() for synonym in entry["synonyms"]]
            found.glossary.add(entry, name, entry["sampleValue"]["value"].text(), synonyms)
        if (regex := kind["valueSelectionSetting"]["regexFilter"]).value:
            found.glossary.add_pattern(regex, name, regex["pattern"].text(), Engine.JAVA)
    types: dict[PurePosixPath, dict[str, str]] = defaultdict(dict)
    for source in slots:
        slot = one_document(source)
        types[source.path.parents[2]][slot["name"].text()] = slot["slotTypeName"].optional_text()
        for reply in slot["valueElicitationSetting"]["sampleUtterances"]:
            found.skip("replies to a slot's prompt", reply["utterance"].text())
    for source in intents:
        intent = one_document(source)
        samples = (sample["utterance"] for sample in intent["sampleUtterances"])
        _read_intent(intent, samples, types[source.path.parent], found)
    read = {*kinds, *slots, *intents}
    found.skip_files(source for source in sources if source not in read)


def _read_intent(
    intent: Node, samples: Iterable[Node], types: dict[str, str], found: Findings
) -> None:
    label = intent["name"].text()
    found.declared.append(label)
    if intent["parentIntentSignature"].value == "AMAZON.FallbackIntent":
        found.fallbacks.add(label)
    found.glossary.slots[label] |= types
    for sample in samples:
        found.add(sample, label, template_parts(sample, types))
    if any(key.lower().endswith(_NOT_EXAMPLES) and each.value for key, each in intent.entries()):
        found.skip("responses", label)


LEX_V1 = Reader("Amazon Lex", _is_v1, _read_v1)
LEX_V2 = Reader("Amazon Lex", lambda sources: bool(json_files(sources, _INTENTS)), _read_v2)
