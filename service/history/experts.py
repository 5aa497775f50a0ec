"""Where a version keeps a domain's expert. These names are part of the stored format."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from hotroute.model.domains import Domain
from hotroute.model.experts.examples import annotated, needs_expert
from hotroute.model.experts.score import Score
from hotroute.service.history.manifest import Content
from hotroute.service.store import blob_hash

# Parts of a domain. It names the experts that it attends to itself, so they outlive their domains.
PLAIN = "expert"
ATTENDING = "expert_attending"
SOURCE = "expert_source_"
CENTRE = "expert_centre"

# In a domain's note: a hash of its annotated examples, and what is known of its live expert.
ANNOTATIONS = "annotations"
EXPERT = "expert"


def is_expert_part(part: str) -> bool:
    return part.startswith(PLAIN)


def annotations_of(domain: Domain) -> str | None:
    if not needs_expert(domain):
        return None
    rows = (
        [row.utterance, row.intent, row.slots and [list(vars(slot).values()) for slot in row.slots]]
        for row in annotated(domain)
    )
    return blob_hash("\n".join(sorted(map(json.dumps, rows))).encode())


def expert_note(annotations: str, held_out: Score) -> dict[str, Any]:
    return {ANNOTATIONS: annotations, "held_out": asdict(held_out)}


def held_out(note: Mapping[str, Any]) -> Score:
    return Score(**note[EXPERT]["held_out"]) if EXPERT in note else Score()


def figures(score: Score) -> dict[str, Any]:
    return {
        "intent_accuracy": score.intent_accuracy,
        "intent_samples": score.intent_samples,
        "slot_f1": score.slot_f1,
        "slot_samples": score.slot_samples,
    }


def outdated(content: Content, names: Iterable[str]) -> list[str]:
    """Those of the domains whose expert is missing, or has learnt other examples."""
    notes = ((name, content.notes.get(name, {})) for name in names)
    return [
        name
        for name, note in notes
        if note.get(ANNOTATIONS) not in (None, note.get(EXPERT, {}).get(ANNOTATIONS))
    ]
