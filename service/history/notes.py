"""What a version says of a domain, so that listing domains and their accuracy reads no blob."""

from collections.abc import Mapping
from typing import Any

from hotroute.model.learning.probes import ProbeScore
from hotroute.model.learning.stored import probe_score_from_json, probe_score_to_json
from hotroute.service.definitions import DomainDefinition
from hotroute.service.history import experts

Note = Mapping[str, Any]


def describe(definition: DomainDefinition) -> Note:
    return {
        "description": definition.description or "",
        "availability": definition.availability,
        "example_count": len(definition.examples),
        experts.ANNOTATIONS: experts.annotations_of(definition.to_domain()),
    }


def with_standing(note: Note, standing: ProbeScore) -> Note:
    return {**note, **probe_score_to_json(standing)}


def standing(note: Note) -> ProbeScore:
    return probe_score_from_json(dict(note))


def summary(name: str, note: Note) -> dict[str, Any]:
    shown = {key: note[key] for key in ("description", "availability", "example_count")}
    accuracy = standing(note).accuracy
    shown |= {"accuracy": accuracy, "accuracy_samples": note["samples"]}
    if experts.EXPERT in note:
        shown |= experts.figures(experts.held_out(note))
    return {"name": name, **shown}
