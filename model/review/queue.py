"""Which messages are most worth a label: doubtful ones that stand for many others."""

import heapq
from collections.abc import Iterator

import numpy as np

from hotroute.model.review.messages import Messages
from hotroute.model.runtime.arrays import Floats, Ints

_CANDIDATES = 3_000
# `python -m benchmarks.review DATA --split dev --only labels` measures these.
_NEARLY_THE_SAME = 0.9
_UNRELATED = 0.5  # A label says nothing about a message that is less alike than this.
_LEAST_DOUBT = 0.005
_AT_ONCE = 256


def most_useful(messages: Messages, rng: np.random.Generator) -> Iterator[int]:
    """Greedy facility location: each pick covers the most doubt that earlier picks have left."""
    weights = _doubt(messages) * messages.counts.astype(np.float32)
    places = np.argsort(rng.exponential(size=len(weights)) / weights)[:_CANDIDATES]
    vectors, weights = messages.centred(places), weights[places]
    cover = vectors @ vectors.T
    cover -= _UNRELATED
    covered = np.zeros(len(places), np.float32)
    # A gain can only fall, so a stale one is an upper bound, and few are computed again.
    heap = [(-np.inf, candidate) for candidate in range(len(places))]
    while heap:
        _, candidate = heapq.heappop(heap)
        gain = float(np.maximum(cover[candidate] - covered, 0) @ weights)
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, candidate))
        elif covered[candidate] < _NEARLY_THE_SAME - _UNRELATED:
            np.maximum(covered, cover[candidate], out=covered)
            yield int(places[candidate])


def near_repeats(messages: Messages, picked: Ints) -> list[list[int]]:
    """For each picked message, the others that are nearly the same, the most frequent first."""
    found: list[list[int]] = [[] for _ in picked]
    others = np.setdiff1d(np.arange(len(messages)), picked)
    others, vectors = others[np.argsort(-messages.counts[others])], messages.centred(picked)
    for start in range(0, len(others), _AT_ONCE):
        places = others[start : start + _AT_ONCE]
        cosines = messages.centred(places) @ vectors.T
        for row in np.flatnonzero(cosines.max(1) >= _NEARLY_THE_SAME):
            found[cosines[row].argmax()].append(int(places[row]))
    return found


def _doubt(messages: Messages) -> Floats:
    """How much a label would teach: most near the refusal cut, little if plainly out of scope."""
    sure = messages.confidence
    doubt: Floats = np.maximum(np.where(messages.refused, sure, sure * (1 - sure)), _LEAST_DOUBT)
    doubt[messages.follow_up] = _LEAST_DOUBT  # Its label is counted, and is not learnt.
    return doubt
