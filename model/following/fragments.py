"""How much a message reads like a fragment, such as "and on Friday?", and not a whole request.

It is a direction among an encoder's vectors, so it knows nothing of a router's domains. It is
learnt from `fragments.txt` and `requests.txt`, which a language model wrote for this project.
"""

import json
from functools import cache
from importlib import resources
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hotroute.model.encoders.base import Encoded, Encoder
from hotroute.model.runtime.arrays import Floats
from hotroute.model.text.small_words import QUESTION_WORDS

_RIDGE = 1.0
_MARK_WEIGHT = 3.0  # How much worse it is to tell a text by its last mark than to misjudge it.
_MARKED = 3  # One text in so many is also encoded with a last mark.


class FragmentAxis(NamedTuple):
    weights: Floats
    bias: float

    def scores(self, encoded: Encoded) -> Floats:
        """About 1 for a fragment, and -1 for a whole request."""
        scores: Floats = np.vecdot(_layers(encoded), self.weights) + np.float32(self.bias)
        return scores


_KNOWN = WeakKeyDictionary[Encoder, FragmentAxis]()


def direction_of(encoder: Encoder) -> FragmentAxis:
    """Those of the two default encoders are shipped. Any other's is learnt once."""
    if encoder not in _KNOWN:
        if shipped := _shipped().get(encoder.spec.fingerprint or ""):
            _KNOWN[encoder] = FragmentAxis(np.array(shipped[:-1], np.float32), shipped[-1])
        else:
            _KNOWN[encoder] = learn_direction(encoder)
    return _KNOWN[encoder]


def learn_direction(encoder: Encoder) -> FragmentAxis:
    """A ridge regression, which is also told that a last "?" or "." changes nothing."""
    fragments, requests = written("fragments"), written("requests")
    texts, is_fragment = fragments + requests, np.arange(len(fragments + requests)) < len(fragments)
    plain = _layers(encoder.encode(texts)).astype(np.float64)
    marks = _layers(encoder.encode(list(map(with_mark, texts[::_MARKED])))) - plain[::_MARKED]
    middle = (plain[is_fragment].mean(0) + plain[~is_fragment].mean(0)) / 2
    rows = np.concatenate([plain - middle, _MARK_WEIGHT * marks])
    targets = np.concatenate([np.where(is_fragment, 1.0, -1.0), np.zeros(len(marks))])
    # Encoders spread their vectors more or less widely, so the penalty follows the spread.
    penalty = _RIDGE * max(float(plain.var(0).sum()), 1e-6) * np.eye(rows.shape[1])
    weights = np.linalg.solve(rows.T @ rows + penalty, rows.T @ targets)
    return FragmentAxis(weights.astype(np.float32), -float(middle @ weights))


def with_mark(text: str) -> str:
    return text + ("?" if text.split()[0] in QUESTION_WORDS or text.startswith("and ") else ".")


def written(name: str) -> list[str]:
    return resources.files(__package__).joinpath(f"{name}.txt").read_text("utf-8").splitlines()


def _layers(encoded: Encoded) -> Floats:
    if encoded.middle is None:
        return encoded.vectors
    return np.concatenate([encoded.vectors, encoded.middle], 1)


@cache
def _shipped() -> dict[str, list[float]]:
    """By fingerprint, with the bias last. `benchmarks.conversations` writes them."""
    found: dict[str, list[float]] = json.loads(
        resources.files(__package__).joinpath("directions.json").read_bytes()
    )
    return found
