"""Examples that are compared with an utterance one by one: corrections, and what to refuse.

A row is an average, and may overrule any one of its examples. These examples decide alone, but
only for utterances that are very near to them.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hotroute.model.routing.recipe import Recipe
from hotroute.model.runtime.arrays import Array, Floats, quantised, unit
from hotroute.model.schema.domain import Example
from hotroute.model.text.keys import masked_key

RELATED = 0.7
"""The cosine from which one of these examples bears on an utterance. See `corrections`."""
_MOST_CORRECTIONS = 256
_MOST_REFUSALS = 512
_LONGEST_TEXT = 300


class Pin(NamedTuple):
    """The request that an utterance was taught for. The same request gets the taught answer."""

    enabled_domains: Sequence[str]
    restrict: bool
    annotated: Example | None
    """The example, if it has an intent or slots."""

    @classmethod
    def of(cls, example: Example) -> Self:
        annotated = example if example.is_annotated() else None
        return cls(example.enabled_domains, example.restrict, annotated)

    def example(self, utterance: str) -> Example:
        request = {"enabled_domains": list(self.enabled_domains), "restrict": self.restrict}
        return self.annotated or Example.model_construct(utterance=utterance).replaced(**request)


@dataclass(frozen=True, eq=False)
class DomainMemory:
    """One domain's learnt examples. For a `never` domain, its other examples too."""

    pins: Mapping[int, Pin] = field(default_factory=dict)
    """By `Recipe.key`, for every learnt example."""
    keys: Sequence[int] = ()
    texts: Sequence[str] = ()
    vectors: Array = field(default_factory=lambda: np.empty((0, 0), np.int8))
    """Centred, in int8. `keys`, `texts` and `vectors` hold a bounded number, and the newest."""

    def changed(
        self, keys: Sequence[int], examples: Sequence[Example], centred: Floats, *, never: bool
    ) -> Self:
        """With these examples as its newest, in place of any that have their `keys`."""
        gone, pins = set(keys), dict(self.pins)
        pins |= {key: Pin.of(e) for key, e in zip(keys, examples, strict=True) if e.is_correction()}
        old = zip(self.keys, self.texts, self.vectors, strict=True)
        held = {key: (text, vector) for key, text, vector in old if key not in gone}
        for key, example, vector in zip(keys, examples, quantised(centred), strict=True):
            # A refusal among a few domains says nothing about similar requests to the others.
            if not (never and example.restrict):
                held[key] = example.utterance[:_LONGEST_TEXT], vector
        kept = list(held)[-(_MOST_REFUSALS if never else _MOST_CORRECTIONS) :]
        vectors = np.array([held[key][1] for key in kept], np.int8).reshape(-1, centred.shape[1])
        return type(self)(pins, kept, [held[key][0] for key in kept], vectors)

    @cached_property
    def unit_vectors(self) -> Floats:
        return unit(self.vectors.astype(np.float32))

    def pin(self, keys: Sequence[int]) -> Pin | None:
        return next((self.pins[key] for key in keys if key in self.pins), None)

    def nearest(self, centred: Floats) -> tuple[float, int]:
        """The greatest cosine with one of its vectors, and that vector's key."""
        if not self.keys:
            return -1.0, 0
        cosines = self.unit_vectors @ centred
        place = int(cosines.argmax())
        return float(cosines[place]), self.keys[place]


class Neighbour(NamedTuple):
    domain: str
    utterance: str
    similarity: float


@dataclass(frozen=True, eq=False)
class Memory:
    domains: Mapping[str, DomainMemory] = field(default_factory=dict)
    """Only those that have one."""

    @cached_property
    def pinned(self) -> Mapping[int, Sequence[str]]:
        """From an utterance's key to the domains that it was taught to."""
        found: dict[int, list[str]] = {}
        for name, memory in self.domains.items():
            for key in memory.pins:
                found.setdefault(key, []).append(name)
        return found

    def pin_keys(self, recipe: Recipe, text: str, key: int) -> tuple[int, ...]:
        """Feedback is stored masked, also where the model does not mask. `key` is the model's."""
        return (key,) if recipe.masks or not self.pinned else (key, masked_key(text))

    def changed(self, put: Mapping[str, DomainMemory], delete: Collection[str] = ()) -> Self:
        kept = {name: memory for name, memory in self.domains.items() if name not in delete}
        return type(self)({name: m for name, m in {**kept, **put}.items() if m.pins or m.keys})

    def nearest_of(self, names: Collection[str], centred: Floats) -> Array:
        """For each vector, the cosine with these domains' nearest example, and at least 0."""
        nearest = np.zeros(len(centred))
        for name in names:
            if (memory := self.domains.get(name)) and memory.keys:
                nearest = np.maximum(nearest, (centred @ memory.unit_vectors.T).max(1))
        return nearest

    def neighbours(self, names: Collection[str], centred: Floats, count: int) -> list[Neighbour]:
        """The nearest examples of these domains, nearest first."""
        found = []
        for name in names:
            if (memory := self.domains.get(name)) and memory.keys:
                cosines = memory.unit_vectors @ centred
                places = np.argsort(-cosines, kind="stable")[:count].tolist()
                found += [Neighbour(name, memory.texts[i], float(cosines[i])) for i in places]
        return sorted(found, key=lambda neighbour: -neighbour.similarity)[:count]
