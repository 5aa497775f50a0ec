"""Kinds of request that no domain covers."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hotroute.model.arrays import Ints
from hotroute.model.review.linkage import clusters
from hotroute.model.review.messages import Messages
from hotroute.model.review.result import SMALLEST_GROUP, Group

MOST_GROUPS = 50
MOST_UTTERANCES = 200

_LEAST_FAMILIAR = 0.25
_LEAST_COSINE = 0.45
_CLUSTERED = 4_000
_AT_ONCE = 1_024
_WORDS = 4
_WORD = re.compile(r"(?<!\[)\b[^\W\d_]{3,30}\b")  # Not a mask, such as [email].


def find_groups(messages: Messages, rng: np.random.Generator) -> list[Group]:
    """The likeliest first. Few of an untaught domain's messages are refused, so more are read."""
    rank = np.argsort(np.argsort(messages.familiarity)) / len(messages)
    pool = np.flatnonzero((rank < _LEAST_FAMILIAR) | messages.refused)
    found = _cluster(messages, rng.permutation(pool))
    found.sort(key=lambda places: -float((1 - rank[places]).sum()))
    some = rng.permutation(len(messages))[:_CLUSTERED]
    usual = _word_shares(messages.texts(some))
    return [_describe(messages, places, usual) for places in found[:MOST_GROUPS]]


def _cluster(messages: Messages, pool: Ints) -> list[Ints]:
    """Linkage takes quadratic memory, so a large pool's remainder joins the nearest cluster."""
    first, rest = pool[:_CLUSTERED], pool[_CLUSTERED:]
    vectors = messages.centred(first)
    found = [rows for rows in clusters(vectors, _LEAST_COSINE) if len(rows) >= SMALLEST_GROUP]
    means = np.array([vectors[rows].mean(0) for rows in found])
    members = [first[rows].tolist() for rows in found]
    for start in range(0, len(rest) if found else 0, _AT_ONCE):
        places = rest[start : start + _AT_ONCE]
        cosines = messages.centred(places) @ means.T
        for row in np.flatnonzero(cosines.max(1) >= _LEAST_COSINE):
            members[cosines[row].argmax()].append(places[row])
    return list(map(np.array, members))


def _describe(messages: Messages, places: Ints, usual: dict[str, float]) -> Group:
    vectors = messages.centred(places)
    typical = places[np.argsort(-(vectors @ vectors.mean(0)))[:MOST_UTTERANCES]]
    texts = messages.texts(typical)
    weights = {
        w: s * math.log(s / usual.get(w, 1 / _CLUSTERED)) for w, s in _word_shares(texts).items()
    }
    words = sorted(weights, key=lambda word: (-weights[word], word))[:_WORDS]
    ((nearest, _),) = Counter(messages.nearest[place] for place in places).most_common(1)
    return Group(int(messages.counts[places].sum()), words, nearest, texts)


def _word_shares(texts: Sequence[str]) -> dict[str, float]:
    """For each word, the share of the texts that hold it."""
    counts = Counter(word for text in texts for word in set(_WORD.findall(text.casefold())))
    return {word: count / len(texts) for word, count in counts.items()}
