"""The different messages of a log, each answered once, and held as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.encoders.background import background_and_noise
from hotroute.model.encoders.base import Encoder, Progress
from hotroute.model.routing.features import Features
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.arrays import Array, Bools, Floats, Ints, unit
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key, text_key

_AT_ONCE = 256


def example_domains(state: State, keys: Mapping[int, int]) -> dict[int, str | None]:
    """By `text_key`, the domain of each text that a person gave, or None if that one refuses.

    `keys` gives each `text_key` the key by which the model knows that text.
    """
    holders = state.labellers(set(keys.values()))
    named = ((key, min(holders[other])) for key, other in keys.items() if holders[other])
    return {k: None if state.domains[n].availability == "never" else n for k, n in named}


def model_keys(state: State, texts: Iterable[str]) -> dict[int, int]:
    """By `text_key`. A model that does not mask still knows a masked text that it was taught."""
    pinned = state.model.memory.pinned if state.model and not state.model.recipe.masks else ()

    def key(text: str) -> int:
        return masked if pinned and (masked := masked_key(text)) in pinned else state.key(text)

    return {text_key(text): key(text) for text in set(texts)}


@dataclass(frozen=True)
class Messages:
    queries: Sequence[Query]
    counts: Ints
    vectors: Array
    """In half precision, since there may be 100,000."""
    origin: Floats
    """Where the encoder puts ordinary text."""
    familiarity: Floats
    confidence: Floats
    """Of the first candidate, also where the message is refused."""
    refused: Bools
    nearest: Sequence[str | None]
    """The first candidate."""
    follow_up: Bools
    """Also a fragment that came with a context, and went elsewhere or was refused."""

    @classmethod
    def read(
        cls,
        state: State,
        queries: Sequence[Query],
        counts: Sequence[int],
        refusal_rate: float,
        progress: Progress,
    ) -> Self:
        assert state.model
        origin = state.model.served.base.origin
        vectors = np.empty((len(queries), len(origin)), np.float16)
        figures = np.empty((4, len(queries)), np.float32)
        nearest: list[str | None] = [None] * len(queries)
        # Texts of one length share a batch, so little of it is padding.
        order = sorted(range(len(queries)), key=lambda place: len(queries[place].utterance))
        for start in range(0, len(order), _AT_ONCE):
            places = order[start : start + _AT_ONCE]
            results = answer_all(state, [queries[place] for place in places], refusal_rate)
            for place, result in zip(places, results, strict=True):
                first = next(iter(result.answer.candidates), None)
                vectors[place], nearest[place] = result.vector, first.domain if first else None
                confidence, refused = first.confidence if first else 0, result.answer.domain is None
                follows = result.answer.follow_up or result.is_fragment
                figures[:, place] = result.familiarity, confidence, refused, follows
            progress(start / len(order))
        fit, confidences, refusals, follow_ups = figures
        found = fit, confidences, refusals > 0, nearest, follow_ups > 0
        return cls(queries, np.array(counts), vectors, origin, *found)

    @classmethod
    def unrouted(
        cls, encoder: Encoder, queries: Sequence[Query], counts: Sequence[int], progress: Progress
    ) -> Self:
        """For a router with no domain, which refuses them all."""
        features, zeros = Features(DEFAULT, encoder), np.zeros(len(queries), np.float32)
        origin = features.vectors(background_and_noise(encoder)[0]).mean(0)
        texts = [features.clean(query.utterance).text for query in queries]
        vectors = np.array(features.encode(texts, progress), np.float16)
        nearest = [None] * len(queries)
        found = zeros, zeros, zeros == 0, nearest, zeros > 0
        return cls(queries, np.array(counts), vectors, origin, *found)

    def __len__(self) -> int:
        return len(self.queries)

    def centred(self, places: Array) -> Floats:
        return unit(self.vectors[places] - self.origin)

    def texts(self, places: Array) -> list[str]:
        return [self.queries[place].utterance for place in places.tolist()]
