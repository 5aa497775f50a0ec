"""Choosing the few experts that a domain attends to: the paper's top K', once for the domain."""

from collections.abc import Mapping, Sequence

import numpy as np

from hotroute.model.encoders.base import Encoder
from hotroute.model.experts.examples import EncodedExample
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.labels import Labels
from hotroute.model.runtime.arrays import Floats, Ints, unit
from hotroute.model.schema.domain import Domain, utterance_of

SHORTLIST = 25
ATTENDED = 3
_TRIAL_ROWS = 64


def centre_of(domain: Domain, encoder: Encoder) -> Floats:
    texts = sorted(set(map(utterance_of, domain.examples)))
    return unit(encoder.encode(texts[:: len(texts) // _TRIAL_ROWS + 1]).vectors.mean(0))


def shortlist(centre: Floats, centres: Mapping[str, Floats]) -> list[str]:
    """The experts whose examples are nearest to a domain's. Only these need to be loaded."""
    return sorted(centres, key=lambda name: (-float(centres[name] @ centre), name))[:SHORTLIST]


def choose_sources(
    rows: Sequence[EncodedExample], labels: Labels, candidates: Mapping[str, Expert]
) -> list[str]:
    """The candidates whose tags best foretell the rows' own tags, or else their intents."""
    tagged = [row for row in rows if labels.slots and row[0].slots is not None]
    trial = (tagged or [row for row in rows if row[0].intent is not None])[:_TRIAL_ROWS]
    if not trial:
        return []
    truth = np.concatenate(
        [
            labels.tags_of(example, encoded.words)
            if tagged
            else np.full(len(encoded.words), labels.intent_of(example))
            for example, encoded in trial
        ]
    )

    def usefulness(name: str) -> float:
        chances = np.concatenate([candidates[name].advise(encoded)[1] for _, encoded in trial])
        return _likelihood(truth, chances)

    return sorted(sorted(candidates), key=usefulness, reverse=True)[:ATTENDED]


def _likelihood(truth: Ints, chances: Floats) -> float:
    """Of each word's label, given the expert's tag and how the two go together on other words."""
    marks = np.eye(truth.max() + 1, dtype=np.float32)[truth]
    together = marks.T @ chances
    given_tag = (together[truth] - chances + marks.mean(0)[truth, None]) / (
        together.sum(0) - chances + 1
    )
    return float(np.log((chances * given_tag).sum(1).clip(1e-9)).mean())
