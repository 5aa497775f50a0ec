"""Training on a split and asking its test rows, with the functions that the service uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.devices import Runtime
from hotroute.model.domains import Domain
from hotroute.model.encoders.base import (
    BILSTM,
    Encoder,
    EncoderSpec,
    Progress,
    encode_many,
    part_of,
    quiet,
)
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.evaluation.outcomes import Outcome, Step, Trial
from hotroute.model.evaluation.protocol import grow
from hotroute.model.evaluation.splits import Row, Split
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.snapshot import Answer, Query

_BATCH = 256
_CURVE_POINTS = 12


@dataclass(frozen=True)
class Encoding:
    encoder: Encoder
    vectors: Mapping[str, Floats]

    @classmethod
    def of(cls, encoder: Encoder, splits: Sequence[Split], progress: Progress) -> "Encoding":
        taught = {
            e.utterance for split in splits for d in split.train for e in d.training_examples()
        }
        texts = sorted(taught.union(r.example.utterance for split in splits for r in split.test))
        return cls(encoder, dict(zip(texts, encode_many(encoder, texts, progress), strict=True)))

    def lessons(self, domains: Sequence[Domain]) -> list[EncodedDomain]:
        return [EncodedDomain.of(domain, self.vectors) for domain in domains]


class Trials:
    def __init__(self, encoder: str, recipe: Recipe, runtime: Runtime, refusal_rate: float) -> None:
        self._spec, self._recipe, self._runtime = EncoderSpec(encoder), recipe, runtime
        self._refusal_rate = refusal_rate
        self._shared: Encoding | None = None

    def encode(self, splits: Sequence[Split], progress: Progress) -> None:
        """A pretrained encoder reads each text once, for all splits."""
        if self._spec.name != BILSTM:
            self._shared = Encoding.of(open_encoder(self._spec, self._runtime), splits, progress)

    def encoding(self, domains: Sequence[Domain], splits: Sequence[Split] = ()) -> Encoding:
        """A BiLSTM is trained on `domains`, so each split needs its own."""
        if self._shared:
            return self._shared
        spec = train_encoder(self._spec, domains, self._runtime)
        return Encoding.of(open_encoder(spec, self._runtime), splits, quiet)

    def together(self, split: Split, progress: Progress) -> Trial:
        encoding = self.encoding(split.train, [split])
        lessons, device = encoding.lessons(split.train), self._runtime.device
        model = Model.fit(encoding.encoder, self._recipe, lessons, device, progress)
        return Trial(self._outcomes(model, encoding, split.test))

    def one_by_one(
        self, split: Split, order: Sequence[str], initial: int, progress: Progress
    ) -> Trial:
        """The incremental protocol. The curve has a bounded number of points."""
        by_name = {domain.name: domain for domain in split.train}
        domains = [by_name[name] for name in order]
        encoding = self.encoding(domains[:initial], [split])
        lessons, device = encoding.lessons(domains), self._runtime.device
        marks = set(np.linspace(initial, len(order), _CURVE_POINTS).round().astype(int).tolist())
        adding, curve = part_of(progress, 0.2, 1), []
        for model in grow(encoding.encoder, self._recipe, lessons, initial, device):
            if (count := len(model.served.names)) in marks:
                rows = [r for r in split.test if r.in_scope and r.domain in model.served.rows]
                answers = self._answers(model, encoding, [_query(model, row) for row in rows])
                outcomes = list(map(Outcome, rows, answers, answers))
                curve.append(Step.of(count, outcomes, set(order[:initial])))
            adding((count - initial) / (len(order) - initial))
        return Trial(self._outcomes(model, encoding, split.test), curve)

    def _outcomes(self, model: Model, encoding: Encoding, rows: Sequence[Row]) -> list[Outcome]:
        answers = unlisted = self._answers(model, encoding, [_query(model, row) for row in rows])
        if any(row.example.enabled_domains for row in rows):
            queries = [_query(model, row, listed=False) for row in rows]
            unlisted = self._answers(model, encoding, queries)
        return list(map(Outcome, rows, answers, unlisted))

    def _answers(self, model: Model, encoding: Encoding, queries: Sequence[Query]) -> list[Answer]:
        snapshot, answers = model.snapshot(self._refusal_rate), []
        for start in range(0, len(queries), _BATCH):
            batch = queries[start : start + _BATCH]
            vectors = np.array([encoding.vectors[query.utterance] for query in batch])
            answers += snapshot.answer(batch, vectors, [False] * len(batch))
        return answers


def _query(model: Model, row: Row, *, listed: bool = True) -> Query:
    """Whoever can reach an `enabled_only` domain has enabled it."""
    private = row.in_scope and model.served.rows[row.domain].availability == "enabled_only"
    given = row.example.enabled_domains if listed else ()
    return Query(row.example.utterance, given or ((row.domain,) if private else ()))
