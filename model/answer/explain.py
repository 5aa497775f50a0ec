"""Why an answer was given: the attention weights, and the nearest stored examples."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Query
from hotroute.model.state.parts import unpack_vectors
from hotroute.model.state.state import State

_DOMAINS = 3
_EXAMPLES_EACH = 3

Listed = list[dict[str, Any]]


def explain(state: State, query: Query, result: Result) -> dict[str, Any]:
    """All but the stored texts, which `nearest_examples` and `refusing_example` give."""
    attention = experts = None
    table = state.model and state.model.served
    if table and table.base.summary_weight is not None and result.vector is not None:
        places = table.find(query.enabled_domains)
        weights = table.attention(result.vector, places)
        ordered = ((table.names[places[i]], float(weights[i])) for i in np.argsort(-weights))
        attention = _reachable(state, query, ordered)
    if result.attended is not None:
        experts = _reachable(state, query, result.attended)
    return {"attention": attention, "examples": None, "experts": experts, "refused_by": None}


def refusing_example(result: Result) -> dict[str, Any] | None:
    if (example := result.refused_by) is None:
        return None
    return example._asdict() | {"similarity": round(min(example.similarity, 1.0), 4)}


def nearest_examples(state: State, result: Result) -> Listed | None:
    if result.vector is None:
        return None
    found = []
    for name in (candidate.domain for candidate in result.answer.candidates[:_DOMAINS]):
        vectors = unpack_vectors([state.domains[name].parts])
        texts, cosines = list(vectors), np.array(list(vectors.values()), np.float32) @ result.vector
        nearest = np.argsort(-cosines)[:_EXAMPLES_EACH]
        found += [(float(cosines[i]), name, texts[i]) for i in nearest]
    return [
        {"domain": name, "utterance": text, "similarity": round(min(cosine, 1.0), 4)}
        for cosine, name, text in sorted(found, reverse=True)
    ]


def _reachable(state: State, query: Query, weights: Iterable[tuple[str, float]]) -> Listed:
    """A domain's name is shown only if this query could be answered with that domain."""
    table = state.model and state.model.served
    shown = ((name, weight) for name, weight in weights if table and table.reaches(query, name))
    return [{"domain": name, "weight": round(weight, 6)} for name, weight in shown]
