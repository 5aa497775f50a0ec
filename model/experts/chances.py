"""How likely a slot is, under the CRF's distribution over all ways to tag an utterance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hotroute.model.experts.labels import Labels
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.schema.answer import SlotValue
from hotroute.model.text.edits import Span

_TINY = 1e-300


@dataclass(frozen=True)
class TagChances:
    """Nothing is computed until it is asked for, so an utterance with no slots costs nothing."""

    labels: Labels
    words: Sequence[Span]
    scores: Floats
    steps: Floats

    def of_slot(self, slot: SlotValue) -> float:
        """The chance that the slot has just these words."""
        weights, moves, forward, backward, totals = self._passes
        first, *rest = places = self._places((slot.start, slot.end))
        tag = 2 * self.labels.slots.index(slot.name) + 1
        inside = tag + 1
        chance = forward[first, tag]
        for place in rest:
            chance = chance * moves[tag, inside] * weights[place, inside] / totals[place]
            tag = inside
        after, last = places[-1] + 1, backward[places[-1], tag]
        if after < len(self.words):
            goes_on = moves[tag, inside] * weights[after, inside] * backward[after, inside]
            last -= goes_on / totals[after]
        return min(1.0, max(0.0, float(chance * last)))

    def of_names(self, span: Span) -> dict[str, float]:
        """For each slot name, the mean chance that a word of the span belongs to it."""
        if not (places := self._places(span)):
            return {}
        _, _, forward, backward, _ = self._passes
        tags = (forward[places] * backward[places]).mean(0)
        return dict(zip(self.labels.slots, (tags[1::2] + tags[2::2]).tolist(), strict=True))

    def _places(self, span: Span) -> list[int]:
        return [i for i, (start, end) in enumerate(self.words) if start < span[1] and end > span[0]]

    @cached_property
    def _passes(self) -> tuple[Array, Array, Array, Array, list[float]]:
        """The forward and backward algorithms, on probabilities that are rescaled at each word."""
        scores = self.scores.astype(np.float64)
        weights = np.exp(scores - scores.max(1, keepdims=True))
        moves = np.exp(self.steps, dtype=float)
        forward, backward, totals = np.empty_like(weights), np.ones_like(weights), []
        arriving = moves[0]
        for place, word in enumerate(weights):
            reached = arriving * word
            totals.append(reached.sum() + _TINY)
            forward[place] = reached / totals[-1]
            arriving = forward[place] @ moves
        for place in range(len(weights) - 1, 0, -1):
            backward[place - 1] = moves @ (weights[place] * backward[place]) / totals[place]
        return weights, moves, forward, backward, totals
