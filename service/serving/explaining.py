"""Why an answer was given: the attention weights, and the nearest stored examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.routing.snapshot import Query
from hotroute.service.errors import StoreError
from hotroute.service.history.loading import Fetch, stored_vectors
from hotroute.service.serving.served import Result, Served

_DOMAINS = 3
_EXAMPLES_EACH = 3


def explain(served: Served, query: Query, result: Result, fetch: Fetch | None) -> dict[str, Any]:
    """Without `fetch`, or while the store is down, it holds no examples."""
    if served.snapshot is None or result.vector is None:
        return {"attention": None, "examples": None, "experts": None}
    weights = served.snapshot.attention(query, result.vector)
    names = [candidate["domain"] for candidate in result.reply["candidates"][:_DOMAINS]]
    try:
        examples = None if fetch is None else _nearest(served, names, result.vector, fetch)
    except StoreError:
        examples = None
    attention, experts = (_weights(served, query, each) for each in (weights, result.attended))
    return {"attention": attention, "examples": examples, "experts": experts}


def _weights(
    served: Served, query: Query, weights: Sequence[tuple[str, float]] | None
) -> list[dict[str, Any]] | None:
    """An expert outlives its domain, whose name is shown only while this user may reach it."""
    if weights is None:
        return None
    notes, enabled = served.manifest.content.notes, set(query.enabled_domains)

    def shown(name: str) -> bool:
        availability = notes[name]["availability"] if name in notes else "never"
        reached = availability == "always" or (availability == "open" and not query.restrict)
        return reached or (availability != "never" and name in enabled)

    return [{"domain": name, "weight": round(w, 6)} for name, w in weights if shown(name)]


def _nearest(
    served: Served, names: list[str], vector: Floats, fetch: Fetch
) -> list[dict[str, Any]]:
    found = []
    for name in names:
        vectors = stored_vectors([served.manifest.content.domains[name]], fetch)
        texts, cosines = list(vectors), np.array(list(vectors.values()), np.float32) @ vector
        found += [
            (float(cosines[i]), name, texts[i]) for i in np.argsort(-cosines)[:_EXAMPLES_EACH]
        ]
    return [
        {"domain": name, "utterance": text, "similarity": round(min(cosine, 1.0), 4)}
        for cosine, name, text in sorted(found, reverse=True)
    ]
