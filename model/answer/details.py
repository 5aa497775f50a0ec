"""What `include` adds to each candidate."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Literal

from hotroute.model.schema.answer import Answer, Candidate
from hotroute.model.state.state import State

Detail = Literal["description", "metadata"]
MetadataOf = Callable[[str], dict[str, Any]]


@dataclass(frozen=True)
class DetailedCandidate(Candidate):
    description: str | None = None
    metadata: dict[str, Any] | None = None


def details(
    state: State, name: str, include: Collection[Detail], metadata_of: MetadataOf
) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if "description" in include:
        found["description"] = state.domains[name].description
    if "metadata" in include:
        found["metadata"] = metadata_of(name)
    return found


def with_details(state: State, answer: Answer, include: Collection[Detail]) -> Answer:
    """For a state whose blobs are in memory."""

    def metadata_of(name: str) -> dict[str, Any]:
        return state.domains[name].read(types=False).metadata or {}

    candidates: list[Candidate] = [
        DetailedCandidate(**vars(each), **details(state, each.domain, include, metadata_of))
        for each in answer.candidates
    ]
    return replace(answer, candidates=candidates)
