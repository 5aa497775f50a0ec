"""All that a router has learnt. It never changes, and answering with it needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hotroute.model.arrays import Floats
from hotroute.model.encoders.base import Encoder
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.features import encode_words
from hotroute.model.learning.examples import Exemplars
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.router.answers import Answer
from hotroute.model.router.arguments import Definition
from hotroute.model.routing.confidence import Calibration
from hotroute.model.routing.snapshot import Query, Snapshot
from hotroute.model.routing.table import Table


@dataclass(frozen=True, eq=False)
class Taught:
    """One domain's intents and slots."""

    plain: bytes
    attending: bytes | None
    sources: Mapping[str, bytes]
    """By hash. They are held here, so that they outlive their own domains."""
    centre: Floats

    @cached_property
    def expert(self) -> Expert:
        return Expert(self.attending or self.plain, lambda name: Expert(self.sources[name]))


@dataclass(frozen=True, eq=False)
class State:
    definitions: Mapping[str, Definition]
    experts: Mapping[str, Taught]
    # The rest are the fields of `Model`, whose module imports torch.
    encoder: Encoder
    served: Table
    held_out: Table
    loaders: Mapping[str, Callable[[], Exemplars]]
    probe_scores: Mapping[str, ProbeScore]
    calibration: Calibration

    def answer(self, queries: Sequence[Query], refusal_rate: float) -> list[Answer]:
        texts = [query.utterance for query in queries]
        encoded = self.encoder.encode(texts, states=bool(self.experts))
        snapshot = Snapshot(self.encoder, self.served, self.calibration, refusal_rate)
        answers = []
        for i, routed in enumerate(snapshot.answer(queries, encoded.vectors, encoded.truncated)):
            parse = None
            if encoded.tokens and (taught := self.experts.get(routed.domain or "")):
                reading = encode_words(texts[i], self.encoder, encoded.tokens[i], routed.truncated)
                parse = taught.expert.parse(reading)
            answers.append(Answer.of(texts[i], routed, parse))
        return answers
