"""The experts of a served version, and their share of an answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hotroute.model.domains import Slot
from hotroute.model.experts.expert import Expert, Parse
from hotroute.service.history.experts import ATTENDING, PLAIN, SOURCE
from hotroute.service.history.loading import Fetch, fetch_each
from hotroute.service.history.manifest import Content


@dataclass(frozen=True)
class Experts:
    by_domain: Mapping[str, Expert] = field(default_factory=dict)
    by_hash: Mapping[str, Expert] = field(default_factory=dict)

    def followed_by(self, content: Content, fetch: Fetch) -> Self:
        """Only experts that are new are read, and one that many attend to is held once."""
        entries = {name: entry for name, entry in content.domains.items() if PLAIN in entry}
        answering = {name: entry.get(ATTENDING, entry[PLAIN]) for name, entry in entries.items()}
        sources = [h for e in entries.values() for part, h in e.items() if part.startswith(SOURCE)]
        wanted = dict.fromkeys([*sources, *answering.values()])
        held = {blob: self.by_hash[blob] for blob in wanted if blob in self.by_hash}
        new = [blob for blob in wanted if blob not in held]
        for name, blob in zip(new, fetch_each(fetch, new), strict=True):
            held[name] = Expert(blob, held.__getitem__)
        return type(self)({name: held[blob] for name, blob in answering.items()}, held)


def reply_fields(parse: Parse, utterance: str) -> dict[str, Any]:
    intent = parse.intent
    return {
        "intent": intent and {"name": intent.name, "confidence": round(intent.confidence, 6)},
        "slots": [_slot_fields(slot, utterance) for slot in parse.slots],
    }


def _slot_fields(slot: Slot, utterance: str) -> dict[str, Any]:
    value = utterance[slot.start : slot.end]
    fields = {"name": slot.name, "value": value, "start": slot.start, "end": slot.end}
    return fields if slot.canonical is None else fields | {"canonical": slot.canonical}
