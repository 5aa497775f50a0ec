"""semantic-router and logistic regression on traffic with strays, on vectors given to them.

It runs in the peers' venv: python traffic.py TASK.json VECTORS.npy ANSWERS.json

A row is a text and its label, which is None for a stray. A peer learns from training rows and a
sample of labelled traffic, and gives each text asked its first candidate, its confidence, and
whether it is answered. Cold, the sample is empty.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from sklearn.linear_model import LogisticRegression

STRAY = "(stray)"
FOLDS = 5
REFUSED = 0.05
"""A cold threshold refuses this share of the training rows, each asked while it is held out."""

VECTORS = {}


def encode(texts):
    return np.array([VECTORS[text] for text in texts])


class Given(DenseEncoder):
    def __call__(self, docs):
        return encode(docs).tolist()


def texts_of(rows):
    return [text for text, _ in rows]


def in_scope(rows):
    return [row for row in rows if row[1] is not None]


def held_out(peer, rows, always=()):
    """Each row with its answer from a peer that learnt the other folds, and `always`."""
    answered = []
    for fold in range(FOLDS):
        others = [row for i, row in enumerate(rows) if i % FOLDS != fold]
        asked = rows[fold::FOLDS]
        answered += zip(asked, peer([*always, *others], [], texts_of(asked)), strict=True)
    return answered


def with_threshold(answers, threshold):
    return [(name, sure, answered and sure >= threshold) for name, sure, answered in answers]


def training_threshold(peer, train, _, asked):
    threshold = np.quantile([sure for _, (_, sure, _) in held_out(peer, train)], REFUSED)
    return with_threshold(peer(train, [], asked), float(threshold))


def sample_threshold(peer, train, sample, asked):
    """The threshold that gets most of the sample right, each row asked while it is held out."""
    rows, answers = zip(*held_out(peer, sample, train), strict=True)

    def right(threshold):
        each = zip(rows, with_threshold(answers, threshold), strict=True)
        return sum(label == (name if kept else None) for (_, label), (name, _, kept) in each)

    best = max([0.0, *sorted(sure for _, sure, _ in answers)], key=right)
    return with_threshold(peer(train, sample, asked), best)


def logistic_regression(train, sample, asked, *, stray_class=False):
    rows = [*train, *sample] if stray_class else in_scope([*train, *sample])
    model = LogisticRegression(C=20, max_iter=300)
    model.fit(encode(texts_of(rows)), [label or STRAY for _, label in rows])
    chances = model.predict_proba(encode(asked))
    domains = np.where(model.classes_ == STRAY, 0, chances)
    names, sure = model.classes_[domains.argmax(1)], domains.max(1)
    answered = sure == chances.max(1)
    return list(zip(names.tolist(), sure.tolist(), answered.tolist(), strict=True))


def semantic_router(train, sample, asked, **options):
    """By default it has no threshold. With a sample it is set up as its README says: `fit` on
    queries that it does not hold, and a threshold of 0.5. The sample is added after that."""
    router = IndexedRouter(Given(name="given"), routes_of(train), **options)
    if sample:
        router.fit(texts_of(sample), [label for _, label in sample])
        options |= {"calibrator": router.calibrator, "confidence_threshold": 0.5}
        router = IndexedRouter(Given(name="given"), routes_of([*train, *sample]), **options)
    firsts = (router(text, threshold=-np.inf) for text in asked)
    answers = [(first.name, first.confidence, True) for first in firsts]
    return with_threshold(answers, router.confidence_threshold or -np.inf)


def routes_of(rows):
    examples = {}
    for text, label in in_scope(rows):
        examples.setdefault(label, []).append(text)
    return [Route(name=name, utterances=texts) for name, texts in examples.items()]


summing = partial(semantic_router, aggregation="sum")
with_strays = partial(logistic_regression, stray_class=True)
COLD = {
    "semantic-router": semantic_router,
    "semantic-router, threshold": partial(training_threshold, semantic_router),
    "semantic-router, sum": summing,
    "semantic-router, sum, threshold": partial(training_threshold, summing),
    "logistic regression, threshold": partial(training_threshold, logistic_regression),
}
LABELLED = {
    "semantic-router, fit": semantic_router,
    "semantic-router, sum, fit": summing,
    "logistic regression, threshold": partial(sample_threshold, logistic_regression),
    "logistic regression, stray class": with_strays,
    "logistic regression, both": partial(sample_threshold, with_strays),
}


def main(task, vectors, answers):
    given = json.loads(Path(task).read_text())
    VECTORS.update(zip(given["texts"], np.load(vectors), strict=True))
    train, asked = given["train"], given["asked"]
    found = {f"cold: {name}": [peer(train, [], asked)] for name, peer in COLD.items()}
    for name, peer in LABELLED.items():
        found[f"labelled: {name}"] = [peer(train, sample, asked) for sample in given["samples"]]
    Path(answers).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
