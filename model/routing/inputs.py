"""Utterances as the network reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import Array, Floats


@dataclass(frozen=True)
class Inputs:
    texts: Sequence[str]
    vectors: Floats
    words: WordFeatures
    lists: Sequence[Sequence[str]]
    """Each utterance's enabled domains."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.vectors for part in parts]),
            WordFeatures.join([part.words for part in parts]),
            [names for part in parts for names in part.lists],
        )

    def take(self, places: Array) -> Self:
        listed = places.tolist()
        return type(self)(
            [self.texts[place] for place in listed],
            self.vectors[places],
            self.words.take(places),
            [self.lists[place] for place in listed],
        )

    def between(self, start: int, stop: int) -> Self:
        """Unlike `take`, it copies no array."""
        own, words = slice(start, stop), self.words.between(start, stop)
        return type(self)(self.texts[own], self.vectors[own], words, self.lists[own])

    def without_lists(self) -> Self:
        return type(self)(self.texts, self.vectors, self.words, [()] * len(self))

    def __len__(self) -> int:
        return len(self.texts)
