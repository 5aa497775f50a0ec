"""Kinds of request that no domain covers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotroute.model.encoders.background import background_texts
from hotroute.model.review.messages import Messages
from hotroute.model.review.result import SMALLEST_GROUP, Group
from hotroute.model.runtime.arrays import Floats, Ints

MOST_GROUPS = 50
MOST_UTTERANCES = 200

# `python -m benchmarks.review DATA --split dev --only groups` measures these.
_LEAST_FAMILIAR = 0.5
_LEAST_DOUBT = 0.05
_ORDINARY_DOMAINS = 5
_LEAST_COSINE = 0.45
_CLUSTERED = 4_000
_AT_ONCE = 1_024
_WORDS = 4
_COMMON = 0.02  # A word in more of the background texts describes no group.
_WORD = re.compile(r"(?<!\[)\b[^\W\d_]{3,30}\b")  # Not a mask, such as [email].


def find_groups(messages: Messages, rng: np.random.Generator) -> list[Group]:
    """The likeliest first. It also reads answered messages, since few new topics are refused."""
    rank = np.argsort(np.argsort(messages.familiarity)) / len(messages)
    unsure = np.where(messages.refused, 1, 1 - messages.confidence)
    doubt = np.maximum(1 - rank / _LEAST_FAMILIAR, unsure / 2)
    doubt[messages.follow_up] = 0  # "And tomorrow?" fits no domain, but none is missing.
    messages = replace(messages, origin=_centre(messages, np.flatnonzero(rank >= _LEAST_FAMILIAR)))
    found = _cluster(messages, rng.permutation(np.flatnonzero(doubt > _LEAST_DOUBT)))
    found = [places for places in found if unsure[places].mean() > _LEAST_DOUBT]
    found.sort(key=lambda places: -float(doubt[places].sum()))
    some = rng.permutation(len(messages))[:_CLUSTERED]
    usual = _word_shares(messages.texts(some))
    usual |= {w: 1 for w, share in _word_shares(background_texts()).items() if share > _COMMON}
    return [_describe(messages, places, usual) for places in found[:MOST_GROUPS]]


def _centre(messages: Messages, familiar: Ints) -> Floats:
    """The vector to subtract before clustering: what all messages share, such as banking.

    A few domains do not show what is shared, so it then stays near that of ordinary text.
    """
    by_domain = defaultdict(list)
    for place in familiar.tolist():
        by_domain[messages.nearest[place]].append(place)
    means = [messages.vectors[p[:_AT_ONCE]].mean(0, np.float32) for p in by_domain.values()]
    centre: Floats = np.mean([*means, *[messages.origin] * _ORDINARY_DOMAINS], 0)
    return centre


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
    ranked = sorted(weights, key=lambda word: (-weights[word], word))[:_WORDS]
    words = [word for word in ranked if weights[word] > 0] or ranked
    ((nearest, _),) = Counter(messages.nearest[place] for place in places).most_common(1)
    return Group(int(messages.counts[places].sum()), words, nearest, texts)


def _word_shares(texts: Sequence[str]) -> dict[str, float]:
    """For each word, the share of the texts that hold it."""
    counts = Counter(word for text in texts for word in set(_WORD.findall(text.casefold())))
    return {word: count / len(texts) for word, count in counts.items()}


def clusters(vectors: Floats, least: float) -> list[list[int]]:
    """Average linkage: join clusters until no two have a mean cosine of `least` or more."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    members = {place: [place] for place in range(len(vectors))}
    closed = np.zeros(len(vectors), np.float32)  # Minus infinity for those not in `members`.
    done: list[list[int]] = []
    chain: list[int] = []
    while members:
        chain = chain or [next(iter(members))]
        last = chain[-1]
        row = cosines[last] + closed
        best = int(row.argmax())
        if row[best] < least:  # A mean never passes its largest part, so this one is complete.
            done.append(members.pop(chain.pop()))
            closed[last] = -np.inf
        elif len(chain) > 1 and row[chain[-2]] >= row[best]:
            _, other = chain.pop(), chain.pop()
            share = len(members[last]) / (len(members[last]) + len(members[other]))
            cosines[other] = cosines[:, other] = (
                share * cosines[last] + (1 - share) * cosines[other]
            )
            members[other] += members.pop(last)
            closed[last] = -np.inf
        else:
            chain.append(best)
    return done
