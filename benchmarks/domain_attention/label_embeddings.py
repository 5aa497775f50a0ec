"""Label embeddings by canonical correlation with the words that carry each label (section 4.2)."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from hotroute.model.experts.labels import UNLABELLED, Labels
from hotroute.model.runtime.arrays import Floats, unit
from hotroute.model.schema.domain import Example
from hotroute.model.text.words import split_words

_LENGTH = 3.0


def label_names(labels: Labels) -> tuple[list[str], list[str]]:
    """Names for the intents and for the tags, under which domains share an embedding."""
    tags = [f"{mark}-{slot}" for slot in labels.slots for mark in "BI"]
    return [f"intent-{name}" for name in labels.intents], ["O", *tags]


def embed_labels(examples: Iterable[Example], width: int) -> dict[str, Floats]:
    """Labels that fall on the same words get like vectors, whichever domain they are from."""
    rows = list(examples)
    labels = Labels.of(rows)
    intents, tags = label_names(labels)
    pairs: Counter[tuple[int, int]] = Counter()
    words: dict[str, int] = {}
    for row in rows:
        spans = split_words(row.utterance)
        for (start, end), tag in zip(spans, labels.tags_of(row, spans), strict=True):
            word = words.setdefault(row.utterance[start:end].lower(), len(words))
            if tag != UNLABELLED:
                pairs[int(tag), word] += 1
            if row.intent is not None:
                pairs[len(tags) + labels.intent_of(row), word] += 1
    counts = np.zeros((len(tags) + len(intents), len(words)))
    for place, count in pairs.items():
        counts[place] = count
    correlation = counts / np.sqrt(np.outer(counts.sum(1), counts.sum(0)) + 1)
    left, strengths, _ = np.linalg.svd(correlation, full_matrices=False)
    vectors = (left * strengths)[:, :width]
    padded = np.pad(unit(vectors) * _LENGTH, ((0, 0), (0, width - vectors.shape[1])))
    return dict(zip([*tags, *intents], padded, strict=True))
