"""The version that a replica serves. A request pins one, and gets everything from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from hotroute.model.answer import pipeline
from hotroute.model.answer.early_exit import Early, answer_early
from hotroute.model.encoders.base import Encoder
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Query
from hotroute.model.state.codec import Codec
from hotroute.model.state.state import State
from hotroute.service.history.manifest import EMPTY, Manifest


@dataclass(frozen=True)
class LiveVersion:
    manifest: Manifest = EMPTY
    state: State = field(default_factory=State)
    refusal_rate: float = REFUSAL_RATE
    early_exit: bool = False

    @classmethod
    def load(cls, manifest: Manifest, codec: Codec, refusal_rate: float = REFUSAL_RATE) -> Self:
        """Whole and tried once, so that swapping it in cannot fail or stall a request."""
        state = codec.decode(manifest.content)
        for expert in state.experts.values():
            _ = expert.network  # Read now, since answering must not touch the store.
        state.compile_slot_types()
        _ = state.unread_domains
        pipeline.try_out(state)
        return cls(manifest, state, refusal_rate)

    @property
    def version(self) -> int:
        return self.manifest.version

    @property
    def encoder(self) -> Encoder | None:
        return self.state.model.encoder if self.state.model else None

    @staticmethod
    def answer_together(
        shares: Sequence[tuple["LiveVersion", Sequence[Query]]],
    ) -> list[list[Result]]:
        """The versions share one encoder."""
        return pipeline.answer_together([(v.state, asked, v.refusal_rate) for v, asked in shares])

    def answer_early(self, queries: Sequence[Query]) -> Early:
        return answer_early(self.state, queries, self.refusal_rate)

    def answer(self, queries: Sequence[Query]) -> list[Result]:
        """By the full stage."""
        return pipeline.answer(self.state, queries, self.refusal_rate)
