"""Libraries that add a class live, and a retrained logistic regression, on vectors given to them.

It runs in the peers' venv: python libraries.py ROWS.json VECTORS.npy
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from adaptive_classifier import AdaptiveClassifier
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from sklearn.linear_model import LogisticRegression

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def rows_of(domains):
    pairs = [(text, name) for name, texts in domains for text in texts]
    return [list(column) for column in zip(*pairs, strict=True)]


def logistic_regression(initial, added, asked, encode):
    texts, labels = rows_of(initial + added)
    return LogisticRegression(C=20, max_iter=300).fit(encode(texts), labels).predict(encode(asked))


def semantic_router(initial, added, asked, encode, **options):
    class Given(DenseEncoder):
        def __call__(self, docs):
            return encode(docs).tolist()

    routes = [Route(name=name, utterances=texts) for name, texts in initial + added]
    router = IndexedRouter(Given(name=ENCODER), routes, **options)
    return [router(text).name for text in asked]


def adaptive_classifier(initial, added, asked, encode):
    class Given(AdaptiveClassifier):
        def _get_embeddings(self, texts):
            return list(torch.from_numpy(encode(texts)))

    classifier = Given(ENCODER, use_onnx=False)
    for step in [initial, *([domain] for domain in added)]:
        classifier.add_examples(*rows_of(step))
    return [classifier.predict(text)[0][0] for text in asked]


def main(rows, vectors):
    given = json.loads(Path(rows).read_text())
    known = dict(zip(given["texts"], np.load(vectors), strict=True))

    def encode(texts):
        return np.array([known.get(text, np.ones(384, np.float32)) for text in texts])

    task = given["initial"], given["added"], given["asked"], encode
    for name, peer, options in (
        ("logistic regression, retrained", logistic_regression, {}),
        ("semantic-router", semantic_router, {}),
        ("semantic-router, sum", semantic_router, {"aggregation": "sum"}),
        ("adaptive-classifier", adaptive_classifier, {}),
    ):
        right = np.array(peer(*task, **options)) == given["truth"]
        print(f"  {name:32} {100 * right.mean():.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
